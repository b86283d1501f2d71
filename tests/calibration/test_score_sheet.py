from datetime import date

import pytest

from hoofwatch.calibration.score_sheet import read_score_sheet
from hoofwatch.errors import InputError

DAY = date(2025, 3, 14)


def read(text, **options):
    scores = read_score_sheet(text.encode(), "vet.csv", **options)
    return [(score.number, score.day, score.mobility_score) for score in scores]


@pytest.mark.parametrize(
    "text",
    [
        "number,date,mobility\n007,2025-03-14,2\n12,2025-03-14,0\n",
        "March visit\r\n\r\nCow No.;Mobility;Date\r\n007;2,0;14.03.2025\r\n;;\r\n12;0;14.03.25\r\n",
        "COW\tSCORE\tDATE\n007\t2\t3/14/25\n99\t\t3/14/25\n12\t0\t3/14/25\n",
        "Cow,Mobility score (0-3),Date\n007,2b,2025-03-14\n8,-,2025-03-14\n12,0,2025-03-14\n",
        "Cow,Mobility (1-5),Date\n007,3 LH,2025-03-14\n8,not seen,\n12.0,1,2025-03-14\n",
        "No.,Ear tag,Score 0-3,Date\nPen 1\n1,007,2,2025-03-14\n2,12,0,2025-03-14\n,Average,1.0,",
        "Cow,Score,Date\n007,2a (RH),2025-03-14\n9,n/a,\n12,0,2025-03-14\nTotal,5,\nPage 1 of 1",
        "Cow,Sprecher,Date\n007,3,14 Mar 2025\n12,1,14 Mar 2025\n",
    ],
)
def test_sheets_as_people_save_them(text):
    assert read(text) == [("007", DAY, 2), ("12", DAY, 0)]


def test_a_four_shows_the_five_point_scale():
    assert [score for *_, score in read("cow,score\n1,2\n2,4\n", scored_on=DAY)] == [1, 3]


def test_a_stated_scale_and_date_order_settle_a_doubt():
    text = "cow,score,date\n1,2,03/04/2025\n"
    assert read(text, scale="sprecher", order="day_first") == [("1", date(2025, 4, 3), 1)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("cow,score,date\n1,2,2025-03-14\n2,1,2025-03-14\n", "could be mobility 0-3 or Sprecher"),
        ("cow,mobility,date\n1,2,03/04/2025\n", "line 2: .*day first or month first"),
        ("cow,mobility\n1,2\n", "line 2: no date"),
        ("cow,mobility,date\n1,4,2025-03-14\n2,1.5,2025-03-14\n", "line 2: '4'.*line 3: '1.5'"),
        ("cow,mobility,date\n,1,2025-03-14\n", "line 2: the cow's number is empty"),
        ("cow,mobility,date\n1,1/2,2025-03-14\n2,2-3,2025-03-14\n", "'1/2'.*'2-3'"),
        ("cow,locomotion score (1-9),date\n1,4,2025-03-14\n", "neither mobility"),
        ("cow,mobility\n1,\n", "no row has a score"),
        ("cow,weight\n1,600\n", "no column headed 'mobility score'"),
    ],
)
def test_a_doubtful_sheet_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=f"vet.csv: .*{cause}"):
        read(text)
