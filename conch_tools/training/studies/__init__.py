"""The papers' experiments. Each gives a Study: tables, and charts of them."""
