# Everything from conda-forge, so no compiler is needed. docs/install.md has the two commands.
name: compgen
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python >=3.10,<3.13
  - fairseq >=0.12.2,<=0.12.3
  - pytorch >=2.6  # conda takes a CPU build unless it finds a GPU
  - huggingface_hub
  - jinja2
  - jsonschema
  - matplotlib-base >=3.10
  - numpy
  - pip
  - portalocker
  - regex
  - ruamel.yaml
  - sacremoses
  - safetensors
  - sentencepiece
  - sqlglot
  - tenacity
  - tqdm
  - transformers
