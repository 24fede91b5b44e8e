from conch_tools.storage.matrices import Array, Floats

def search(
    vectors: Array, scales: Floats, links: Array, queries: Array, entries: Array, entry_products: Floats, breadth: int
) -> tuple[Array, Floats]: ...
