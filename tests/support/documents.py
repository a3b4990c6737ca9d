from xiaoman.workspace.documents.viewing import view


def read(path, sheet="", part=""):
    """The text that `read_document` gives a model that can see, without the child process."""
    return view(path, sheet, part, "text", sees=True, scratch=path.parent)[0]
