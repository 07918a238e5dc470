"""Setting a site up by pointing: the server's side of the page in gateway/page/static/edit/."""
