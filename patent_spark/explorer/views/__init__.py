"""One module a view. Importing them adds their routes, the busiest first."""

# isort: off
from patent_spark.explorer.views import patent, search, shortlist
from patent_spark.explorer.views import application, draft, groups, home, parties

__all__ = ["application", "draft", "groups", "home", "parties", "patent", "search", "shortlist"]
