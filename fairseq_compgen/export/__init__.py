"""Turns a run's model into ONNX graphs, and wraps them with the runtime in a package that pip installs."""
