"""The table reader: each way of saving a table gives the clean one, or a message."""

import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from occusim import InputError, align, read_table

TIMES = pd.DatetimeIndex(["2024-02-12 23:30", "2024-02-13 00:00", "2024-02-13 13:15"], name="time").as_unit("us")
CLEAN = pd.DataFrame({"Temp": [20.5, np.nan, -1.25], "Power": [1200.0, 5.0, 0.0]}, TIMES)
TEXT = "Time,Temp,Power\n2024-02-12 23:30,20.5,1200\n2024-02-13 00:00,,5\n2024-02-13 13:15,-1.25,0\n"


def dated(*stamps):
    text = TEXT
    for old, new in zip(TIMES.strftime("%Y-%m-%d %H:%M"), stamps, strict=True):
        text = text.replace(old, new)
    return text


SAVED = {
    "clean": TEXT,
    "semicolons and decimal commas": TEXT.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "tabs": TEXT.replace(",", "\t"),
    "Excel's separator line": "sep=|\n" + TEXT.replace(",", "|"),
    "title and empty rows": "Logger 7, north wing\nExported today\n\n,,\n" + TEXT.replace("1200\n", "1200\n\n,,\n"),
    "letter case and spaces": TEXT.replace("Time,Temp,Power", " TIME , temp,POWER "),
    "thousands": TEXT.replace("1200", '"1,200"'),
    "missing words": TEXT.replace(",,", ",#N/A,"),
    "trailing separators": TEXT.replace("\n", ",,\r\n"),
    "units in the header": TEXT.replace("Temp,Power", "Temp [°F],Power (kW)")
    .replace("20.5,1200", "68.9,1.2")
    .replace(",5", ",0.005")
    .replace("-1.25", "29.75"),
    "a row of units": TEXT.replace("Power\n", "Power\n,°C,W\n"),
    "R's row numbers": '"Time","Temp","Power"\n'
    + "".join(f'"{i}",{line}\n' for i, line in enumerate(TEXT.split("\n")[1:4], 1)),
    "newest first": "\n".join([TEXT.split("\n")[0], *TEXT.split("\n")[3:0:-1]]),
    "day first": dated("12/02/2024 23:30", "13/02/2024 0:00", "13/02/2024 13:15"),
    "American": dated("2/12/24 11:30 PM", "2/13/24 12:00 AM", "2/13/24 1:15 PM"),
    "month names": dated("12-Feb-2024 23:30", "13-Feb-2024", '"February 13, 2024 13:15:00"'),
    "24:00": dated("12.02.2024 23:30", "12.02.2024 24:00", "13.02.2024 13:15"),
    "Korean": dated("2024. 2. 12. 오후 11:30", "2024. 2. 13. 오전 12:00", "2024년 2월 13일 13:15"),
    "offsets": dated("2024-02-12T23:30:00+01:00", "2024-02-13T00:00:00+01:00", "2024-02-13T13:15:00+01:00"),
    "spreadsheet days": dated("45334.9791666667", "45335", "45335.5520833333"),
    "a date and a time column": TEXT.replace("Time,", "Date,Time,").replace(" ", ","),
    "a title with a number": "Meter,12345,0\n" + TEXT,
    "Unix time": dated(*(str(int(time.timestamp())) for time in TIMES)),
}


def read(path, **options):
    return read_table(path, ["Temp", "Power"], time="Time", **options)


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_text_as_people_save_it(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    pd.testing.assert_frame_equal(read(tmp_path / "t.csv"), CLEAN)


@pytest.mark.parametrize(
    ("title", "encoding"),
    [("Température à l'étage", "cp1252"), ("거실 온도 측정 기록입니다", "cp949"), ("°", "utf-16"), ("°", "utf-8-sig")],
)
def test_encodings_in_gzip(tmp_path, title, encoding):
    (tmp_path / "자료 1.csv.gz").write_bytes(gzip.compress(f"{title}\n{TEXT}".encode(encoding)))
    pd.testing.assert_frame_equal(read(tmp_path / "자료 1.csv.gz"), CLEAN)


def test_a_lone_degree_sign_in_a_windows_file_keeps_its_meaning(tmp_path):
    (tmp_path / "t.csv").write_bytes(SAVED["units in the header"].encode("cp1252"))
    pd.testing.assert_frame_equal(read(tmp_path / "t.csv"), CLEAN)


def test_excel_and_parquet(tmp_path):
    CLEAN.to_parquet(tmp_path / "t.parquet")
    CLEAN.to_excel(tmp_path / "t.xlsx", startrow=2, startcol=1)
    with pd.ExcelWriter(tmp_path / "two.xlsx") as book:
        CLEAN.to_excel(book, sheet_name="Data")
        (2 * CLEAN).to_excel(book, sheet_name="Double")
    for table in (read(tmp_path / "t.parquet"), read(tmp_path / "t.xlsx"), read(tmp_path / "two.xlsx", sheet="data")):
        pd.testing.assert_frame_equal(table, CLEAN)
    with pd.ExcelWriter(tmp_path / "typed.xlsx") as book:
        pd.DataFrame(["Logged by the caretaker"]).to_excel(book, sheet_name="Read me", index=False, header=False)
        CLEAN.assign(Temp=["20,5", "", "-1,25"], Power=["1.200", "5", "0"]).to_excel(book, sheet_name="Data")
    pd.testing.assert_frame_equal(read(tmp_path / "typed.xlsx"), CLEAN)
    with pytest.raises(InputError, match="several sheets"):
        read(tmp_path / "two.xlsx")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (dated("01/02/2024 10:00", "02/02/2024 10:00", "03/02/2024 10:00"), "row 2.*day first or month first"),
        (dated("2024-02-12", "2024-02-30", "2024-03-01"), "row 3.*'2024-02-30' is not a date"),
        (TEXT.replace("-1.25", "broken"), "row 4, column 'Temp': 'broken' is not a number"),
        ("Time;Temp;Power\n2024-01-01;1;1.200\n2024-01-02;2;3.400", "decimal mark or a thousands separator"),
        (TEXT.replace("Temp", "Temperatur"), "Did you mean 'Temperatur'"),
        (TEXT.replace("Power", "Temp"), "several columns"),
        (TEXT.replace("-1.25", "-1,25"), "row 4: more cells"),
        ("Time,Temp,Power\n", "no rows"),
        ("\n\n", "is empty"),
    ],
)
def test_what_is_unclear_is_named(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "t.csv")


def test_mapping_units_codes_and_time_zones(tmp_path):
    (tmp_path / "t.csv").write_text("at,T_in\n2024-07-01T12:00:00Z,212\n2024-07-01T13:00:00Z,-99.0\n")
    table = read_table(
        tmp_path / "t.csv",
        {"temp_air": "t in"},
        time="at",
        units={"temp_air": "°F"},
        missing=[-99],
        timezone="Europe/Paris",
    )
    assert table["temp_air"].tolist() == pytest.approx([100, np.nan], nan_ok=True)
    assert table.index.hour.tolist() == [14, 15]


def at_minutes(minutes, values):
    return pd.DataFrame({"x": values}, pd.Timestamp("2024-01-01") + pd.to_timedelta(minutes, unit="min"))


def test_alignment_by_hand():
    samples = at_minutes([0, 4, 10, 15, 60, 65], [1, 6, 2, 4, 8, 8])
    assert align(samples, 10)["x"].tolist() == pytest.approx([4, 3, *[np.nan] * 4, 8], nan_ok=True)
    assert align(samples, 10, how="hold")["x"].tolist() == [4, 3, 4, 4, 4, 4, 8]
    assert align(samples, 30, how="sum")["x"].tolist() == pytest.approx([13, np.nan, 16], nan_ok=True)


@given(st.dictionaries(st.integers(1, 599), st.integers(-9, 9), max_size=30), st.sampled_from([5, 15, 60]))
def test_holding_equals_a_minute_by_minute_mean(changes, step_min):
    changes = {0: 3, 599: 1} | changes
    log = at_minutes(list(changes), list(changes.values()))
    expected = log.sort_index().resample("1min").ffill().resample(f"{step_min}min").mean()
    assert align(log, step_min, how="hold")["x"].tolist() == pytest.approx(expected["x"].tolist(), abs=1e-8)


def test_field_files(data):
    houses = read_table(data / "buildings" / "korean_old_houses.csv")
    assert houses["Heating energy [kWh/a]"][:3].tolist() == [2985, 6823, 14975] and houses["City"][0] == "Daegu"
    sheet, text = (read_table(data / "buildings" / f"ENB2012_data.{kind}") for kind in ("xlsx", "csv"))
    pd.testing.assert_frame_equal(sheet, text)
    setpoints = data / "actions" / "open_smart_home" / "Room2_SetpointHistory.csv"
    hourly = read_table(setpoints, {"setpoint": "2"}, time="1", step_min=60, how="hold")["setpoint"]
    assert hourly.notna().all() and hourly["2017-03-09 02:00"] == 20
    for name, time in (
        ("actions/h358data_2015-2016.csv.gz", "stringtime"),
        ("comfort/raw_data_Liu.csv.gz", "Vote_time"),
        ("comfort/2019-11-15_cozie_full_masked.csv", "time"),
    ):
        ours, theirs = read_table(data / name, time=time), pd.read_csv(data / name).select_dtypes("number")
        assert ours[theirs.columns].sum().tolist() == pytest.approx(theirs.sum().tolist())


def test_identifiers_may_mix_numbers_and_text_but_measurements_may_not(tmp_path):
    (tmp_path / "t.csv").write_text("subject_id,heat index\n1,20\n2,21\n3,22\nIT4,23\n")
    assert read_table(tmp_path / "t.csv")["subject_id"].tolist() == ["1", "2", "3", "IT4"]
    (tmp_path / "t.csv").write_text("subject_id,heat index\n1,20\n2,21\n3,22\n4,hot\n")
    with pytest.raises(InputError, match="'hot' is not a number"):
        read_table(tmp_path / "t.csv")


def test_a_total_row_goes_and_labels_ignore_case(tmp_path):
    (tmp_path / "t.csv").write_text("Who,kWh\nZoé,1\nZOE\u0301.,2\nBo,3\nTotal,6\n", encoding="utf-8")
    assert read_table(tmp_path / "t.csv").to_dict("list") == {"Who": ["Zoé", "Zoé", "Bo"], "kWh": [1, 2, 3]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("name,room\nAna,Lab\nBo,102\n", {"name": ["Ana", "Bo"], "room": ["Lab", "102"]}),
        ("1,2,3\nNA,NA,NA\n4,5,6\n", {"1": [1, None, 4], "2": [2, None, 5], "3": [3, None, 6]}),
        ("Name,Jo\nSite,Office\nMonth,kWh\nJan,5\n", {"Month": ["Jan"], "kWh": [5]}),
        ("a,b\nERR,ERR\n1,2\n", {"a": [None, 1], "b": [None, 2]}),
        (",Room [°F]\n2024-01-01,50\n2024-01-02,32\n", {"1": ["2024-01-01", "2024-01-02"], "Room [°F]": [10, 0]}),
        ("Month,2023\n2023-01,5\n2023-02,6\nAnnual,11\n", {"Month": ["2023-01", "2023-02"], "2023": [5, 6]}),
    ],
)
def test_the_header_is_told_from_the_first_row(tmp_path, text, expected):
    (tmp_path / "t.csv").write_text(text, encoding="utf-8")
    table = read_table(tmp_path / "t.csv", missing=["ERR"]).round(6).astype(object)
    assert table.where(table.notna(), None).to_dict("list") == expected


def test_points_among_whole_numbers_in_a_tabbed_file_are_asked_about(tmp_path):
    (tmp_path / "t.tsv").write_text("Month\tkWh\nJan\t2.735\nFeb\t893\n")
    with pytest.raises(InputError, match="thousands separator"):
        read_table(tmp_path / "t.tsv")
    assert read_table(tmp_path / "t.tsv", decimal=",")["kWh"].tolist() == [2735, 893]


def test_one_name_or_code_needs_no_list(tmp_path):
    (tmp_path / "t.csv").write_text("Temp,b\n-999,1\n20,2\n")
    assert read_table(tmp_path / "t.csv", "Temp", missing="-999")["Temp"].dropna().tolist() == [20]
