"""Parquet files, read a column at a time."""

import contextlib
from collections.abc import Iterator
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq

from simcore.pool.cells import is_list, is_number, join
from simcore.pool.files.source import Source
from simcore.pool.table import Table


def read_parquet(source: Source) -> tuple[Table, dict[bytes, bytes]]:
    """The table in a Parquet file, and the file's key-value metadata."""
    with _opened(source, []) as file:
        schema, size = file.schema_arrow, file.metadata.num_rows
    if len(set(schema.names)) < len(schema.names):
        raise ValueError(f"{source.name} has two columns of one name")
    table = Table(
        {name: partial(_column, source, name) for name in schema.names},
        size,
        lambda row: f"{source.name}, row {row + 1}",
        frozenset(column.name for column in schema if is_number(column.type)),
        nested=frozenset(column.name for column in schema if is_list(column.type)),
    )
    return table.rename(
        {n: n for n in table.names if n != "__index_level_0__"}
    ), schema.metadata or {}


def _column(source: Source, name: str) -> pa.Array:
    # Ids and answers repeat, so each distinct one is held once. Prose would outgrow a dictionary.
    with _opened(source, []) as file:
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        chunks = [group.column(i) for group in groups for i in range(group.num_columns)]
        weight = sum(c.total_uncompressed_size for c in chunks if c.path_in_schema == name)
    with _opened(source, [name] if 0 < weight < 1 << 28 else []) as file:
        column = file.read([name], use_threads=False).column(name)
    return join(column.chunks or [pa.array([], column.type)])


@contextlib.contextmanager
def _opened(source: Source, as_dictionary: list[str]) -> Iterator[pq.ParquetFile]:
    with source.open() as stream:
        try:
            yield pq.ParquetFile(stream, read_dictionary=as_dictionary, pre_buffer=False)
        except (pa.ArrowException, OSError) as error:
            raise ValueError(f"{source.name} is a damaged Parquet file: {error}") from error
