image_width: 640
image_height: 480
camera_name: right
camera_matrix:
  rows: 3
  cols: 3
  data: [280, 0, 322.5, 0, 281, 238, 0, 0, 1]
distortion_model: equidistant
distortion_coefficients:
  rows: 1
  cols: 4
  data: [-0.03, 0.02, -0.008, 0.001]
rectification_matrix:
  rows: 3
  cols: 3
  data: [0.99954892, -0.016659149, 0.024988723, 0.01650265, 0.99984298, 0.0064559817, -0.02509235, -0.0060406894, 0.99966689]
projection_matrix:
  rows: 3
  cols: 4
  data: [240, 0, 320, -24, 0, 240, 240, 0, 0, 0, 1, 0]
