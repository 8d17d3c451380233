"""An import-linter contract for tiers that cut across folders, as models and views do."""

from importlinter import Contract, ContractCheck, fields, output


class Tiers(Contract):
    package = fields.StringField()
    tiers = fields.ListField(subfield=fields.StringField())

    def check(self, graph, verbose):
        ranks = {name: rank for rank, tier in enumerate(self.tiers) for name in tier.split()}
        modules = {each: rank_of(each, ranks) for each in graph.find_descendants(self.package)}
        problems = [f"{module} is in no tier" for module, rank in modules.items() if rank is None]
        problems = problems or [
            f"{module} imports {imported}, which is in a later tier"
            for module, rank in modules.items()
            for imported in graph.find_modules_directly_imported_by(module) & modules.keys()
            if modules[imported] > rank
        ]
        return ContractCheck(kept=not problems, metadata={"problems": sorted(problems)})

    def render_broken_contract(self, check):
        for problem in check.metadata["problems"]:
            output.print_error(problem)


def rank_of(module, ranks):
    """The module's own name decides first, then its kind, then its folders from the inside out."""
    parts = module.split(".")[1:]
    kind = "*" + parts[-1].rpartition("_")[2]
    own, *folders = (".".join(parts[:end]) for end in range(len(parts), 0, -1))
    return next((ranks[name] for name in (own, kind, *folders) if name in ranks), None)
