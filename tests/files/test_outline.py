import cv2
import numpy as np
import pytest

from eigenrig.core.errors import InputError
from eigenrig.core.files.outline import read_outline

SIZE = (64, 48)
BOX = np.zeros(SIZE[::-1], bool)
BOX[5:35, 10:30] = True


@pytest.mark.parametrize(
    "outline", ["10,5,20,30", " 10, 5 20.0,30", (10, 5, 20, 30), [[[10, 5], [29, 5], [29, 34], [10, 34]]]]
)
def test_a_box_is_the_same_however_it_is_given(outline):
    assert np.array_equal(read_outline(outline, SIZE), BOX)


@pytest.mark.parametrize(("dtype", "white"), [(np.uint8, 255), (np.uint8, 1), (np.uint16, 1)])
def test_a_mask_may_hold_any_white(dtype, white, tmp_path):
    cv2.imwrite(str(tmp_path / "mask.png"), (BOX * white).astype(dtype))
    assert np.array_equal(read_outline(tmp_path / "mask.png", SIZE), BOX)


def test_corners_on_a_frame_each_are_refused_with_the_reason(tmp_path):
    (tmp_path / "o.csv").write_text("frame,point,x,y\n1,p,10,5\n2,p,29,5\n3,p,29,34\n")
    with pytest.raises(InputError, match=r"o\.csv: frame 1 has only 1 of the three"):
        read_outline(str(tmp_path / "o.csv"), SIZE)
