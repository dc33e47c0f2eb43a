from memvault.frontends.cli import run

run()
