"""SAS's value labels. pyreadstat cannot write such files, so these two were written by ReadStat's C library."""

import base64
import zlib
from pathlib import Path

import pytest

import rosenblatt as rb

TABLE = (  # The column `sex` starts 1, 2, 2, and has the format `sexfm6.`
    "eNrt2rtLw1AUBvBTH1gfQ4QOGQSDiBSRkmitr2pvQUWholAHBwerVBGqiEXQUWcnJ/8PZ0FcHF27uTs56eCjpk3U3oPtEQRB/X6lHO7JPflKIaGF"
    "EH24vD1cOQu1X5+fBKn5yjk2O432AaIuCpBDNYW0VTqZtqZnU1OTycVkemrRqoYEpXlvn5pPHd0kPypTOpNBVMfaIxHbsZ05261Rt8ZSm9t7+wQA"
    "AAAAAAAAAAAAAAAAAPAfNbsvokKbtwrX60cv/L7Jpnb8/sJbI+CVqN+Ps36h1avLrH/q9xU7/1KVvlmlX2j5vA8AAAAAf8PLY7Hsp+YVNX1rfvib"
    "8zabf/LGizNsX9B9N7g/roPauq70+Kx23GTrSv6pi+H3Tgd5fwssv3ZTY7n2sUmiZ382XtHjzwPns/u0sbtD+bVMLuuuD7ze+lYsQrnMajaXd/za"
    "T/cuKn9G3YPrK9+bxSrXIJ3A+LxdZHBFwq8UqLwy7hIZ7eBdgt8GV/ltUd+n9Pmg4vv0eUPp+6rlG6p2fkjVzjeF/A4h3xLyu4T8biG/R8gPC/m9"
    "Qn6fkB8R8m0h3xHy+4X8ASE/KuQPCvkxIX9IyB8W8keE/FEhf0zIjwv540L+hJCfULgRAgAAAAD8fq/yz8RR"
)
CATALOGUE = (  # The format `SEXFM` calls 1 Male and 2 Female.
    "eNrt279Lw0AUwPGXUordWsiQzZI/QBKQguNhEylcKHgZMriU0qHQugmO6uzkv+IsSoc69k/o7uSf4IGprbFVIXTq9wOPx/txy40HJ7IyfbsdPLrN"
    "+dPDgdRfw3vvsNH0RXxxJJRfud8qo0wr7uqoo1JlorS1jfzh1J7XvTO7d3Oh7xZqlQuqNhqfaenkKAiDMAlsPra5rUeXV9cCAAAAAAAAAEA5mTbn"
    "+bP0P/W4NAAAAAAAAAAAAAA7MPvRMVEWJ1v/7FTyKMfb0Ht+L06dtelLYbsqSX88/CprEg8n6w0AAAAAAPbTB+EIJ0M="
)


@pytest.mark.parametrize("catalogue", ["a.sas7bcat", "formats.sas7bcat"])
def test_labels_come_from_the_catalogue_whatever_the_case_and_width_of_the_format(catalogue):
    Path("a.sas7bdat").write_bytes(zlib.decompress(base64.b64decode(TABLE)))
    assert rb.read_table("a.sas7bdat")["sex"].tolist()[:3] == [1, 2, 2]
    Path(catalogue).write_bytes(zlib.decompress(base64.b64decode(CATALOGUE)))
    assert rb.read_table("a.sas7bdat")["sex"].tolist()[:3] == ["Male", "Female", "Female"]
