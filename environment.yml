# PaddleOCR and ONNX export on linux-64. From this folder:
#   python build-locally.py linux_64 --from-wheel --python 3.12
#   conda env create -f environment.yml
name: paddleocr
channels:
  - ./build_artifacts
  - conda-forge
  - nodefaults
dependencies:
  # paddle2onnx has no working release for a newer Python.
  - python 3.12.*
  - paddlepaddle
  # PaddleX needs this. Otherwise pip would put its own numpy over conda's.
  - numpy <2.4
  - pip
  - pip:
      - paddleocr >=3,<4
      - paddle2onnx >=2.1,<3
      - onnxruntime
