"""conch-study"""

from conch_tools.cli import options
from conch_tools.cli.running import new_app
from conch_tools.cli.study_composition import chunker, extraction, knn, transfer
from conch_tools.cli.study_tagger import ablation, curve

app = new_app("Repeat one of the papers' experiments on your own data.")


@app.callback()
def main(version: options.Version = False) -> None:
    pass


for study in (knn, transfer, extraction, chunker, ablation, curve):
    app.command()(study)
