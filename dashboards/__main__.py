import argparse

from dashboards.files import ROOT, generate

parser = argparse.ArgumentParser("python -m dashboards", description="Rewrites the generated files.")
parser.add_argument("--currency", default="USD", type=str.upper, help="the ledger's, for the panels' unit")
for path, text in generate(parser.parse_args().currency).items():
    (ROOT / path).parent.mkdir(parents=True, exist_ok=True)
    (ROOT / path).write_text(text)
    print(path)
