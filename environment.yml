# Nearly everything from conda-forge, so no compiler is needed. docs/install.md has the two commands.
name: compgen
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python >=3.10,<3.13
  - fairseq >=0.12.2,<=0.12.3
  - pytorch >=2.6  # conda takes a CPU build unless it finds a GPU
  - pip
  - babel >=2.14
  - defusedxml >=0.7.1
  - huggingface_hub >=0.23.2
  - inflect >=7
  - jinja2 >=3.0
  - jsonschema >=4.18
  - matplotlib-base >=3.10
  - numpy >=1.26
  - omegaconf >=2.0.6
  - onnx >=1.16
  - onnxruntime >=1.23
  - openpyxl >=3.1
  - portalocker >=2.10
  - pyarrow >=16
  - referencing >=0.28.4
  - regex >=2023.10.3
  - ruamel.yaml >=0.18
  - sacremoses >=0.1.1
  - safetensors >=0.4.1
  - sentencepiece >=0.2
  - sqlglot >=26.16.4
  - tenacity >=8.2
  - tokenizers >=0.20,<1
  - tqdm >=4.66
  - transformers >=4.45
  - pip:  # wheels, which need no compiler either
      - text2num >=3.0
      - unicode-rbnf >=2.3
