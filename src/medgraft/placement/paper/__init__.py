"""The method and the test of Liu, Perl and Geller: BERT's next-sentence head as an IS-A classifier."""
