"""Print the CPU seconds that a peer, once loaded, takes to find the identifiers in a JSON Lines file.

It runs in an environment of its own, with presidio-analyzer, en_core_web_lg, philter-lite and NLTK data.
"""

import json
import sys
import time
from importlib.resources import files
from pathlib import Path


def presidio():
    import tldextract
    from presidio_analyzer import AnalyzerEngine

    tldextract.extract = tldextract.TLDExtract(suffix_list_urls=())  # or it downloads its list
    engine = AnalyzerEngine()
    return lambda text: engine.analyze(text, language="en")


def philter():
    import philter_lite

    filters = philter_lite.load_filters(str(files("philter_lite") / "configs/philter_delta.toml"))
    return lambda text: philter_lite.detect_phi(text, patterns=filters)


if __name__ == "__main__":
    find = {"presidio": presidio, "philter": philter}[sys.argv[1]]()
    texts = [json.loads(line)["text"] for line in Path(sys.argv[2]).read_text(encoding="utf-8").splitlines()]
    find("Dr Bill Lee met Mary Lee.")
    start = time.process_time()
    for text in texts:
        find(text)
    print(time.process_time() - start)
