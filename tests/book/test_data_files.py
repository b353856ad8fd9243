"""Files as people save them give the clean table, or a specific error."""

import csv
import zipfile

import numpy as np
import pandas as pd
import pytest

from lib.teaching import roles, saving, tables, totals

CLEAN = """\
name,group,height,mass
Ann,a,1.5,20.25
Bo,b,2.5,
Cy,a,-0.5,31
Di,b,4,7.5
Ed,a,3.5,9
"""
HEADER, _, BODY = CLEAN.partition("\n")
SEMICOLONS = CLEAN.replace(",", ";")
EXPECTED = pd.DataFrame(
    {
        "group": ["a", "b", "a", "b", "a"],
        "height": [1.5, 2.5, -0.5, 4, 3.5],
        "mass": [20.25, np.nan, 31, 7.5, 9],
    },
    index=["Ann", "Bo", "Cy", "Di", "Ed"],
)


def load_path(path, overrides=None, **settings):
    cells = totals.drop_total_rows(tables.read_table(path, **settings))
    table, decisions = roles.assign_roles(cells, overrides or {})
    return table, decisions["role"].to_dict()


@pytest.fixture
def load(tmp_path):
    def load_text(text, overrides=None, **settings):
        path = tmp_path / "table.csv"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return load_path(path, overrides, **settings)

    return load_text


@pytest.fixture
def load_column(load):
    def load_values(values, name="v", separator=",", role=None, **settings):
        table = pd.DataFrame({name: values, "y": np.arange(len(values)) % 7})
        text = table.assign(y=table["y"] * 3).to_csv(sep=separator, index=False)
        table, decided = load(text, role and {name: role}, **settings)
        return table[name], decided[name]

    return load_values


def assert_clean(table, decided):
    used = [n for n, r in decided.items() if r not in ("row label", "left out")]
    assert table[used].to_csv(index_label="") == EXPECTED.to_csv(index_label="")
    assert [decided[name] for name in used] == ["category", "number", "target"]


LAYOUTS = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "quoted decimal commas": EXPECTED.to_csv(decimal=","),
    "aligned": EXPECTED.reset_index().to_string(index=False),
    "aligned with R's header": EXPECTED.to_string(),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "blank first line": "\n" + CLEAN,
    "blank lines": CLEAN.replace("\n", "\n\n"),
    "line of spaces": CLEAN.replace("\nCy", "\n   \nCy"),
    "rows of separators": CLEAN.replace("\nCy", "\n,,,\nCy") + ",,,\n",
    "title": "My results\n" + CLEAN,
    "title with a comma": "Results, May\n\n" + CLEAN,
    "title with a quote": 'Results for 12" pipes\n"Second\ntitle"\n' + CLEAN,
    "padded title": "Results 2026,,,\n,,,\n" + CLEAN,
    "export details": "Exported,2026-03-01\nRows,5\n\n" + CLEAN,
    "group names above the header": ",,body,\n" + CLEAN,
    "sep line": "sep=;\n" + SEMICOLONS,
    "R's header": CLEAN.removeprefix("name,"),
    "unnamed index": CLEAN.removeprefix("name"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in the data": HEADER
    + "\n"
    + BODY.replace("\n", ",\n"),
    "trailing separator in the header": HEADER + ",\n" + BODY,
    "spaces after separators": CLEAN.replace(",", ", "),
    "spaces around values": CLEAN.replace("a,1.5,", " a , 1.5 ,"),
    "footnotes": CLEAN + "\nSource: our survey, in May\n* estimated,,,\n",
    "comment": CLEAN.replace("\nCy", "\n# second batch\nCy"),
    "Unicode minus": CLEAN.replace("-", "−"),
    "en dash for minus": CLEAN.replace("-", "–"),
    "trailing minus": CLEAN.replace("-0.5", "0.5-"),
    "full-width number": CLEAN.replace("-0.5", "－０．５"),
    "full-width digits": CLEAN.replace("31", "３１"),
    "full-width level": CLEAN.replace("Cy,a", "Cy,ａ"),
    "units": f"{HEADER}\n,,m,kg\n{BODY}",
    "units in words": f"{HEADER}\n,,metres,kilograms\n{BODY}",
    "units in every field": f"{HEADER}\nunits,none,[metres],mg/L\n{BODY}",
    "dashes for units": f"{HEADER}\n,,-,-\n{BODY}",
    "quoted padded footnote": CLEAN + '"Source: survey, May",,,\n"*","","",""',
    "padded footnote with no line break": CLEAN + "* estimated,,,",
    "negative in brackets": CLEAN.replace("-0.5", "(0.5)"),
    **{
        f"{marker} for missing": CLEAN.replace("2.5,", f"2.5,{marker}")
        for marker in ["?", "-", ".", "n.a.", "NA", "#DIV/0!"]
    },
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_gives_the_clean_table(load, layout):
    assert_clean(*load(LAYOUTS[layout]))


@pytest.mark.parametrize(
    "lines",
    [
        [
            "name the body height mass",
            " Ann             1.5   20",
            "  Bo            12.5    7",
        ],
        [
            "name  the body height  mass",
            "Ann   1.5              20",
            "Bo    12.5             7",
        ],
        [
            "name      the body height    mass",
            "Ann                   1.5      20",
            "Bo                   12.5       7",
        ],
    ],
    ids=["right", "left", "text left and numbers right"],
)
def test_aligned_names_can_contain_spaces(load, lines):
    table, _ = load("\n".join(lines))
    assert table.columns.tolist() == ["name", "the body height", "mass"]
    assert table["the body height"].tolist() == [1.5, 12.5]


def test_table_printed_by_pandas_keeps_names_with_spaces(load):
    expected = EXPECTED.add_prefix("their own ")
    table, _ = load(expected.to_string())
    assert table[expected.columns].to_csv(index_label="") == expected.to_csv()


def test_stray_value_beside_the_first_date_is_not_taken_for_units(load):
    with pytest.raises(ValueError, match="'inf' in line 2"):
        load("day,y\n2026-01-01,inf\n2026-01-02,3\n2026-01-03,5\n")


def test_first_row_with_no_number_is_not_taken_for_units(load):
    table, _ = load(f"{HEADER}\nAl,a,NA,\n{BODY}")
    assert table.index[0] == "Al"


@pytest.mark.parametrize(
    ("text", "has_header", "expected"),
    [
        (CLEAN, None, "[1]"),
        (f"Title\n{HEADER}\n,,m,kg\n{BODY}Note\n", None, "[1, 2, 3, 9]"),
        (f"Title\n{BODY}", False, "[1]"),
    ],
)
def test_lines_with_no_data_are_listed(
    load, capsys, text, has_header, expected
):
    load(text, has_header=has_header)
    assert f"Lines with no data: {expected}" in capsys.readouterr().out


def test_header_can_be_longer_than_the_sample(tmp_path):
    names = [f"a long name for gene {j}" for j in range(6000)]
    table = pd.DataFrame([[5] * 6000, [7] * 6000], columns=names)
    table.to_csv(tmp_path / "t.csv", index=False)
    assert tables.read_table(tmp_path / "t.csv").shape == (2, 6000)


def write_workbook(path, **sheets):
    """Write the smallest .xlsx file that holds the rows of each sheet."""

    def format_cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return "<c/>" if np.isnan(value) else f"<c><v>{value}</v></c>"

    def format_relationships(kind, targets):
        schema = "http://schemas.openxmlformats.org/officeDocument/2006"
        items = "".join(
            f'<Relationship Id="{target}" Target="{target}.xml" '
            f'Type="{schema}/relationships/{kind}"/>'
            for target in targets
        )
        return f"<Relationships>{items}</Relationships>"

    entries = "".join(f'<sheet name="{n}" r:id="{n}"/>' for n in sheets)
    members = {
        "_rels/.rels": format_relationships("officeDocument", ["xl/workbook"]),
        "xl/_rels/workbook.xml.rels": format_relationships("worksheet", sheets),
        "xl/workbook.xml": f'<workbook xmlns:r="r"><sheets>{entries}</sheets>'
        "</workbook>",
    }
    for name, rows in sheets.items():
        xml = "".join(
            f"<row>{''.join(map(format_cell, r))}</row>" for r in rows
        )
        xml = f"<worksheet><sheetData>{xml}</sheetData></worksheet>"
        members[f"xl/{name}.xml"] = xml
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


# pandas calls python-calamine with a default that the latter has deprecated.
@pytest.mark.filterwarnings("ignore:The default load_merged_cells")
@pytest.mark.parametrize("sheet", [None, 1, "data", "info"])
def test_workbook_gives_the_requested_or_else_the_largest_sheet(
    tmp_path, capsys, sheet
):
    info = [["key", "value"], ["version", 2], ["rows", 5]]
    rows = [["Results"], HEADER.split(","), *EXPECTED.itertuples()]
    write_workbook(tmp_path / "table.XLSX", info=info, data=rows, empty=[])
    table, decided = load_path(tmp_path / "table.XLSX", sheet=sheet)
    if sheet == "info":
        assert table["value"].tolist() == [2, 5]
    else:
        assert_clean(table, decided)
    assert f"sheet {sheet or 'data'!r}" in capsys.readouterr().out


# The file, the error that it raises, and the setting that the error names.
AMBIGUOUS = {
    "long line": (
        CLEAN + "Fay,a,1,2,3\n",
        "Line 7.*5 fields",
        {"skip_lines": [7]},
    ),
    "long line with a trailing separator": (
        CLEAN + "Fay,a,1,2,3,\n",
        "Line 7.*6 fields",
        {"skip_lines": [7]},
    ),
    "long line between spaces": (
        EXPECTED.to_csv(sep=" ", na_rep="NA", index_label="name")
        + "Fay a 1 2 3 \n",
        "Line 7.*6 fields",
        {"skip_lines": [7]},
    ),
    "short line": (
        CLEAN + "Fay,a,1\n",
        "Line 7.*3 fields",
        {"skip_lines": [7]},
    ),
    "short line with a quoted separator": (
        CLEAN + '"Doe, Fay",a,1\n',
        "Line 7.*3 fields",
        {"skip_lines": [7]},
    ),
    "short line between spaces": (
        EXPECTED.to_csv(sep=" ", na_rep="NA", index_label="name")
        + "Fay a  1\n",
        "Line 7.*3 fields",
        {"skip_lines": [7]},
    ),
    "two lines that may be the header": (
        f"{HEADER}\nperson,class,length,weight\n{BODY}",
        "(?s)'height': 'length' in line 2.*'mass': 'weight' in line 2",
        {"skip_lines": [2]},
    ),
    "repeated header": (
        CLEAN + HEADER,
        "'height' in line 7",
        {"skip_lines": [7]},
    ),
    "UTF-16": (CLEAN.encode("utf-16"), "'utf-16'", {"encoding": "utf-16"}),
    "Windows-1252": (
        ("Größe\n" + CLEAN).encode("cp1252"),
        "'cp1252'",
        {"encoding": "cp1252"},
    ),
}


@pytest.mark.parametrize("case", AMBIGUOUS)
def test_error_names_the_setting_that_gives_the_clean_table(load, case):
    text, cause, settings = AMBIGUOUS[case]
    with pytest.raises(ValueError, match=cause) as error:
        load(text)
    assert error.match(*settings)
    assert_clean(*load(text, **settings))


def test_encoding_advice_omits_the_encoding_that_failed(load):
    with pytest.raises(ValueError, match=r"one of \['cp1252', 'utf-8-sig'\]"):
        load(CLEAN, encoding="utf-16")


def test_utf16_read_as_cp1252_is_not_taken_for_a_table(load):
    with pytest.raises(ValueError, match="encoding"):
        load(CLEAN.encode("utf-16"), encoding="cp1252")


@pytest.mark.parametrize("text", ["", HEADER, "a\n1\n2\n", "a,b\nx,y\nz,w\n"])
def test_file_with_no_table_of_numbers_is_refused(load, text):
    with pytest.raises(ValueError, match="No table"):
        load(text)


def test_empty_workbook_is_refused(tmp_path):
    (tmp_path / "table.xlsx").touch()
    with pytest.raises(ValueError, match="No table"):
        tables.read_table(tmp_path / "table.xlsx")


@pytest.mark.parametrize("column", [0, 1, 2])
@pytest.mark.parametrize("rows", [(4, 16), (4, 5), (4,)])
def test_stray_quotes_are_reported_with_their_line(load, column, rows):
    cells = [[f"n{n}", f"{n}.5", f"{n % 3}"] for n in range(21)]
    cells[0] = ["name", "a", "b"]
    for row in rows:
        cells[row][column] = '"'
    with pytest.raises(ValueError, match=r"quote \(\"\) in line 5"):
        load("\n".join(map(",".join, cells)))


def test_unclosed_quote_in_a_long_file_is_reported(load):
    limit = csv.field_size_limit()
    with pytest.raises(ValueError, match="quote.*line 7"):
        load(CLEAN + '"' + BODY * 3000)
    assert csv.field_size_limit() == limit


def test_unclosed_quote_in_the_last_line_is_reported(load):
    with pytest.raises(ValueError, match="quote.*line 6"):
        load(CLEAN.replace("Ed", '"'))


def test_quoted_line_break_stays_in_its_cell(load):
    table, _ = load(CLEAN.replace("Bo", '"Bo,\nsenior"') + "A note\n")
    assert table.index.tolist() == ["Ann", "Bo,\nsenior", "Cy", "Di", "Ed"]


def test_stray_quotes_below_a_quoted_line_break_are_reported(load):
    text = CLEAN.replace("Ann", '"Ann\nLee"')
    with pytest.raises(ValueError, match="quote.*line 4"):
        load(text.replace("Cy", '"').replace("Ed", '"'))


def test_first_line_that_may_be_data_needs_has_header(load):
    with pytest.raises(ValueError, match="line 1.*has_header"):
        load(BODY)
    table, _ = load(BODY, has_header=False)
    assert table["column 3"].tolist() == EXPECTED["height"].tolist()
    assert load(BODY, has_header=True)[0].columns[2] == "1.5"


@pytest.mark.parametrize("header", ["site,2019,2020,2021", "n,7,400,500"])
def test_numbers_can_name_columns(load, header):
    table, _ = load(
        f"{header}\n{'x' if header[0] == 's' else 5},1,2,4\n7,3,9,5\n"
    )
    assert table.columns.tolist() == header.split(",")


def test_repeated_and_empty_names_get_their_column_number(load):
    table, _ = load("a,,a\n1.5,2,3\n2.5,7,1\n")
    assert table.columns.tolist() == ["a", "column 2", "a column 3"]


@pytest.mark.parametrize(
    ("values", "separator", "expected"),
    [
        (["8.7%", "12%", "?"], ",", [8.7, 12, np.nan]),
        (["8,7 %", "12 %"], ";", [8.7, 12]),
        (["$1,250.50", "-$3", "($4)"], ",", [1250.5, -3, -4]),
        (["1,250", "95", "2,000,000"], ",", [1250, 95, 2e6]),
        (["1.250,5", "95", "8.316"], ";", [1250.5, 95, 8316]),
        (["1\xa0250,5", "95"], ";", [1250.5, 95]),
        (["8.316", "5.800", "95"], ",", [8.316, 5.8, 95]),
        (["0.316", "5.800", "95"], ";", [0.316, 5.8, 95]),
        (["39.1 mm", "40 mm"], ",", [39.1, 40]),
        (["1,250.50-", "+1,250", "3"], ",", [-1250.5, 1250, 3]),
        (["１２．５％", "8%"], ",", [12.5, 8]),
        (["1E-3", "+2e+2"], ",", [0.001, 200]),
        ([52000, 61500, 48250, 73100], ",", [52000, 61500, 48250, 73100]),
        (range(107608, 130000, 1500), ",", range(107608, 130000, 1500)),
        ([19654321, 19870099, 20110101], ",", [19654321, 19870099, 20110101]),
    ],
)
def test_values_are_read_as_numbers(load_column, values, separator, expected):
    column, role = load_column(values, separator=separator)
    assert role == "number"
    assert column.tolist() == pytest.approx(list(expected), nan_ok=True)


@pytest.mark.parametrize("separator", [";", "\t"])
@pytest.mark.parametrize(("mark", "other"), [".,", ",."])
def test_mark_that_may_group_thousands_needs_decimal(
    load_column, separator, mark, other
):
    values = [f"8{mark}316", f"5{mark}800", "95"]
    with pytest.raises(ValueError, match="'v'.*decimal="):
        load_column(values, separator=separator)
    for decimal, first in [(mark, 8.316), (other, 8316)]:
        column, _ = load_column(values, separator=separator, decimal=decimal)
        assert column.iloc[0] == pytest.approx(first)


@pytest.mark.parametrize(
    "value", ["heavy", "inf", "<0.1", "3 kg", "5%", "1,5", "10²", "1-2"]
)
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("index", [0, 1])
def test_stray_value_is_missing_only_on_request(load_column, value, index):
    values, expected = ["1.5", "2.5", "7"], [1.5, 2.5, 7]
    values.insert(index, value)
    expected.insert(index, np.nan)
    with pytest.raises(ValueError, match=f"'v': '{value}' in line {index + 2}"):
        load_column(values)
    column, _ = load_column(values, role="number")
    assert column.tolist() == pytest.approx(expected, nan_ok=True)


@pytest.mark.filterwarnings("ignore::pandas.errors.DtypeWarning")
@pytest.mark.parametrize("decimal", [".", ","])
def test_text_far_below_the_sample_does_not_change_other_values(load, decimal):
    line = f"1{decimal}125;0{decimal}5" + ";0" * 254 + "\n"
    header = ";".join(f"c{j}" for j in range(256)) + "\n"
    text = header + line * 2100 + line.replace(f"1{decimal}125", "lost")
    with pytest.raises(ValueError, match="'lost' in line 2102"):
        load(text)
    table, _ = load(text, {"c0": "number"})
    assert table["c0"].dropna().tolist() == [1.125] * 2100


def test_infinity_far_below_the_sample_is_reported(load):
    with pytest.raises(ValueError, match="'inf' in line 20002"):
        load("a,b\n" + "1.5,2.25\n2.5,7.25\n" * 10000 + "inf,3\n")


def test_one_error_names_every_ambiguous_column(load):
    text = "a;b;c\n8.316;01/02/2026;1\n95;03/04/2026;2\n7;05/06/2026;x\n"
    causes = "(?s)'a'.*decimal=.*'b'.*dayfirst=.*'c'.*role 'number'"
    with pytest.raises(ValueError, match=causes):
        load(text)


DATES = pd.to_datetime(["2026-05-02", "2026-01-31", "2025-12-25"])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "style",
    [
        *("%Y-%m-%d", "%Y%m%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y"),
        *("%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%d-%b-%y", "%d/%m/%Y %H:%M"),
        "%Y-%m-%dT01:00+01:00",
    ],
)
def test_dates_are_read_in_each_style(load_column, style):
    column, role = load_column([*DATES.strftime(style), ""])
    assert role == "date"
    assert column.tolist() == [*DATES, pd.NaT]


def test_serial_numbers_of_a_spreadsheet_are_read_as_dates(load_column):
    column, _ = load_column([46144, 46053, 46016, ""], "start date")
    assert column.tolist() == [*DATES, pd.NaT]


def test_date_order_that_no_value_shows_needs_dayfirst(load_column):
    values = ["01/02/2026", "03/04/2026"]
    with pytest.raises(ValueError, match="'v'.*dayfirst"):
        load_column(values)
    for dayfirst, month in [(True, 2), (False, 1)]:
        assert load_column(values, dayfirst=dayfirst)[0].iloc[0].month == month


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("v", [*"ABCABC"], "category"),
        ("v", [True, False, True, True], "category"),
        ("v", ["x", "", "", "x"], "category"),
        ("v", ["1st", "2nd", "3rd"] * 2, "category"),
        ("v", ["May", "June"] * 2, "category"),
        ("v", ["007", "012"] * 2, "category"),
        ("shop_id", [5, 5, 9, 9], "category"),
        ("zipcode", [98103, 98115] * 2, "category"),
        ("PatientID", [5, 5, 9, 9], "category"),
        ("v", [*"ABCDEE"], "left out"),
        ("v", [f"level {n % 101}" for n in range(303)], "left out"),
        ("v", [0.1] * 4, "left out"),
        ("v", [""] * 4, "left out"),
        ("v", [*"ABCD"], "row label"),
        ("v", ["555-123-4567", "555-765-4321"], "row label"),
        ("v", [1, 2, 3, 4], "row label"),
        ("v", [0, 1, 2, 3], "row label"),
        ("Sample No.", [12, 10, 19, 11], "row label"),
        ("x", [1, 2, 3, 4], "number"),
        ("dose", [1, 2, 3, 4], "number"),
        ("acid", [5, 5, 9, 9], "number"),
        ("Year", [2007, 2008, 2009, 2010], "date"),
        ("start date", [45306, 45325, 45342], "date"),
    ],
)
def test_column_gets_its_role(load_column, name, values, expected):
    assert load_column(values, name)[1] == expected


def test_row_labels_keep_their_text(load):
    table, _ = load("code,a,b\n007,1.5,2\nNA,2.5,7\n1.10,4,3\n")
    assert table.index.tolist() == ["007", "NA", "1.10"]


@pytest.mark.parametrize("levels", [["NA", "EU"], ["-", "+"]])
def test_level_spelt_like_a_missing_marker_is_kept(load_column, levels):
    assert load_column(levels * 2)[0].tolist() == levels * 2


def test_levels_differing_only_in_case_are_distinct_on_request(load_column):
    values = ["AA", "Aa", "aa"] * 2
    with pytest.raises(ValueError, match="'Aa'.*'category'"):
        load_column(values)
    assert load_column(values, role="category")[0].nunique() == 3


def test_padding_and_unicode_form_do_not_split_a_level(load_column):
    values = ["caf\xe9", "cafe\u0301", " caf\xe9 ", "tea"]
    assert load_column(values)[0].nunique() == 2


def test_typography_does_not_split_a_level(load_column):
    values = ["St John's", "St John’s", "St\xa0John's", "Oslo"]
    assert load_column(values)[0].nunique() == 2


def test_missing_is_not_counted_as_a_distinct_value(tmp_path):
    (tmp_path / "t.csv").write_text(CLEAN.replace("Ed,a", "Ed,"))
    _, decisions = roles.assign_roles(tables.read_table(tmp_path / "t.csv"), {})
    assert decisions.loc["group", "reason"] == "text, 2 distinct values"


def test_overrides_replace_the_inferred_roles(load):
    overrides = {"height": "target", "group": "left out", "name": "category"}
    table, decided = load(CLEAN, overrides)
    assert decided == overrides | {"mass": "number"}
    assert table.index.tolist() == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"group": "row label"}, "'group'.*repeat"),
        ({"weight": "target"}, "'weight' is neither a column"),
        ({"mass": "factor"}, "'factor' is neither.*'category'"),
    ],
)
def test_invalid_override_is_refused(load, overrides, cause):
    with pytest.raises(ValueError, match=cause):
        load(CLEAN, overrides)


TOTAL = "Total,,11,67.75\n"
TOTAL_ROWS = {
    "last": CLEAN + TOTAL,
    "first": f"{HEADER}\n{TOTAL}{BODY}",
    "in the second column": CLEAN + ",TOTAL:,11,67.75\n",
    "another name": CLEAN + "World,,11,67.75\n",
    "no name": CLEAN + ",,11,67.8\n",
    "average": CLEAN + "Average,,2.2,16.9\n",
    "statistics": CLEAN + TOTAL + "Mean,,2.2,16.9\nSD,,1.8,11\nMax,,4,31\n",
    "subtotals": CLEAN.replace("Cy", "Subtotal,,4,20.25\nCy")
    + "Subtotal,,7,47.5\nGrand total,,11,67.75\n",
    "named subtotals": CLEAN.replace("Cy", "North total,,4,20.25\nCy")
    + "Total South,,7,47.5\n",
}


@pytest.mark.parametrize("case", TOTAL_ROWS)
def test_total_rows_are_left_out_and_reported(load, capsys, case):
    assert_clean(*load(TOTAL_ROWS[case]))
    assert "left out, by line: {}" not in capsys.readouterr().out


@pytest.mark.parametrize("name", ["World", "North total"])
def test_total_of_formatted_numbers_is_left_out(load, name):
    rows = ["A;$1,200;5%", "B;$2,500.5;7%", "C;$300;9%", f"{name};$4,000.5;21%"]
    table, _ = load("\n".join(["place;sales;share", *rows]))
    assert table.index.tolist() == ["A", "B", "C"]


def test_name_that_contains_min_is_kept_next_to_a_total(load):
    assert len(load(CLEAN.replace("Ed", "Benjamin") + TOTAL)[0]) == 5


def test_total_row_in_a_column_of_years_is_left_out(load):
    table, decided = load("year,a\n2020,1.5\n2021,4\n2022,2\nTotal,7.5\n")
    assert table["year"].tolist() == [2020, 2021, 2022]
    assert decided["year"] == "date"


def test_total_row_does_not_turn_compact_dates_into_numbers(load):
    rows = "".join(f"{d:%Y%m%d},{d.day}\n" for d in DATES)
    table, _ = load(f"day,a\n{rows}Total,58\n")
    assert table["day"].tolist() == DATES.tolist()


@pytest.mark.parametrize("name", ["Total Recall", "Max", "SD"])
def test_row_that_is_only_named_like_a_summary_is_kept(load, name):
    assert load(CLEAN.replace("Ed", name))[0].index[-1] == name


def test_level_named_average_is_kept_next_to_a_total(load):
    assert len(load(CLEAN.replace(",a,", ",Average,") + TOTAL)[0]) == 5


@pytest.mark.parametrize(
    ("name", "coefficients", "noise", "expected"),
    [
        ("Total", [1, 1, 1], 0, "left out"),
        ("row_sum", [0, 1, 1], 0, "left out"),
        ("Mean", [1 / 3] * 3, 0, "left out"),
        ("total_bill", [1, 1, 1], 5, "target"),
        ("y", [1, 1, 1], 0, "target"),
    ],
)
def test_column_is_a_total_by_name_and_value(
    load, name, coefficients, noise, expected
):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.poisson(40, (20, 3)), columns=[*"abc"])
    table[name] = (table @ coefficients + rng.normal(0, noise, 20)).round(2)
    _, decided = load(table.to_csv(index=False))
    assert decided[name] == expected
    assert list(decided.values()).count("target") == 1


@pytest.mark.parametrize(("suffix", "limit"), [("csv", 1000), ("xlsx", 250)])
def test_file_above_the_size_limit_is_refused_unread(tmp_path, suffix, limit):
    path = tmp_path / f"huge.{suffix}"
    with path.open("wb") as file:
        file.truncate(limit * 10**6 + 1)  # A sparse file: nothing is written.
    with pytest.raises(ValueError, match=f"limit of {limit} MB"):
        tables.read_table(path)


def test_saving_twice_overwrites_nothing(tmp_path):
    first = saving.save_beside(tmp_path / "t.csv", "fit", result=EXPECTED)
    second = saving.save_beside(tmp_path / "t.csv", "fit", result=EXPECTED[:1])
    assert len(pd.read_csv(first / "result.csv")) == 5
    assert len(pd.read_csv(second / "result.csv")) == 1
