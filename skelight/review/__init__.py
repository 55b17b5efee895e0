"""`skelight view`: a local web app to review and correct the results of an output folder."""
