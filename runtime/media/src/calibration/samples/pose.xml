<?xml version="1.0"?>
<opencv_storage>
<image_width>640</image_width>
<image_height>480</image_height>
<cameraMatrix1 type_id="opencv-matrix">
  <rows>3</rows>
  <cols>3</cols>
  <dt>d</dt>
  <data>
    520.5 0. 318.19999999999999 0. 522.25 245.09999999999999 0. 0. 1.</data></cameraMatrix1>
<distCoeffs1 type_id="opencv-matrix">
  <rows>1</rows>
  <cols>5</cols>
  <dt>d</dt>
  <data>
    -0.28000000000000003 0.089999999999999997 0.001
    -0.00069999999999999999 -0.01</data></distCoeffs1>
<cameraMatrix2 type_id="opencv-matrix">
  <rows>3</rows>
  <cols>3</cols>
  <dt>d</dt>
  <data>
    526. 0. 325.69999999999999 0. 525.5 236.40000000000001 0. 0. 1.</data></cameraMatrix2>
<distCoeffs2 type_id="opencv-matrix">
  <rows>1</rows>
  <cols>12</cols>
  <dt>d</dt>
  <data>
    0.40000000000000002 -0.12 -0.0011999999999999999
    0.00050000000000000001 0.02 0.68000000000000005
    -0.080000000000000002 0.01 0.002 -0.001 0.001 0.00050000000000000001</data></distCoeffs2>
<R type_id="opencv-matrix">
  <rows>3</rows>
  <cols>3</cols>
  <dt>d</dt>
  <data>
    0.99935007821290189 -0.020175165355219932 -0.029872794960571044
    0.01981520867313484 0.99972803272909128 -0.012297076110244011
    0.030112766081961107 0.011697148306768853 0.99947806281097662</data></R>
<T type_id="opencv-matrix">
  <rows>3</rows>
  <cols>1</cols>
  <dt>d</dt>
  <data>
    -0.12 0.002 -0.0030000000000000001</data></T>
</opencv_storage>
