"""The explorer: pages and their JSON twins over a workspace, which it only reads.

request -> `guard` -> a function of `views` -> a reply -> a template, or JSON
"""
