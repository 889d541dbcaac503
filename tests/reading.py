"""A small clean file, and a helper that writes files and reads them back."""

import duckdb

from psi_sql.files import open_data

CLEAN = "month,amount,rate,term\n2024-01,1500,13.5,36 months\n2024-01,900,7.25,60 months\n2024-02,12000,,36 months\n"
LOANS = {
    "month": ["2024-01", "2024-01", "2024-02"],
    "amount": [1500, 900, 12000],
    "rate": [13.5, 7.25, None],
    "term": ["36 months", "60 months", "36 months"],
}
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
BODY = "".join(ROWS)


class Reader:
    """Writes files under `folder`, and reads them back as lists of values by column."""

    def __init__(self, root):
        self.folder, self.scratch = root / "data", root / "scratch"
        self.folder.mkdir()
        self.scratch.mkdir()
        self.connection = duckdb.connect()
        self.warnings = []

    def path(self, name):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def write(self, name, content):
        self.path(name).write_bytes(content.encode() if isinstance(content, str) else content)

    def parquet(self, name, query):
        self.connection.sql(query).write_parquet(str(self.path(name)))

    def open(self, name="", **options):
        path = str(self.folder / name)
        self.sql = open_data(
            self.connection, path, name="t", scratch=self.scratch, warn=self.warnings.append, **options
        )
        relation = self.connection.sql(f"FROM {self.sql}")
        self.types = dict(zip(relation.columns, map(str, relation.types), strict=True))
        return dict(zip(relation.columns, map(list, zip(*relation.fetchall(), strict=True)), strict=True))

    def text(self, content, name="loans.csv", **options):
        self.write(name, content)
        return self.open(name, **options)

    def column(self, cells, **options):
        return self.text("k;x\n" + "".join(f"k{row};{cell}\n" for row, cell in enumerate(cells)), **options)["x"]

    def tables(self):
        return self.connection.sql("SELECT table_name FROM information_schema.tables").fetchall()
