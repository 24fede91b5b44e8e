"""Spans out: to annotation tools, spreadsheets and warehouses."""
