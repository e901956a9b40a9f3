"""A model as an ONNX graph or an SQL query, checked against the model itself."""
