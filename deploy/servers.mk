.PHONY: servers servers-stop

servers:
	@$(PYTHON) deploy/servers.py start $(SERVERS)

servers-stop:
	@$(PYTHON) deploy/servers.py stop $(SERVERS)
