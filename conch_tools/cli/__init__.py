"""One module a command. Nothing outside this package imports it."""

import gc

# Modules and caches hold millions of objects, and hardly any cycle. Set here, it also spares the commands' imports.
gc.set_threshold(5_000_000, 50, 50)
