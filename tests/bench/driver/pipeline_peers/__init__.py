"""Other libraries' implementations of a pipeline, on one thread.

Each module has `generate_calls(pipeline, out)`, which yields every implementation worth trying, and
none if the library cannot express the pipeline. A call returns the result: `out`, or a new array.
"""
