"""Small evidence tables."""

import json

import openpyxl

HEADER = "claim,evidence,label\n"
NAMES = ["claim", "evidence", "label"]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def json_line(**fields):
    return json.dumps({"claim": "c", "evidence": "e", "label": "supports"} | fields) + "\n"
