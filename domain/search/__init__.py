"""Ranking, as small pure stages. `stages.STAGES` lists those that give points."""
