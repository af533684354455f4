"""Reading hospital note exports."""

from medgraft.notes.dates import DateColumn, DateOrder
from medgraft.notes.note import Note, Rejection
from medgraft.notes.reader import Notes, read_notes
from medgraft.notes.tally import Tally

__all__ = ["DateColumn", "DateOrder", "Note", "Notes", "Rejection", "Tally", "read_notes"]
