"""Which bodies each thing in a MuJoCo model acts on.

A body's row in the evaluator is its id. Bodies with no joint between them are one rigid *assembly*, for
which the first of them, `body_weldid`, stands; the rows of the others are unused. Row 0 is all that
is static.
"""

import itertools
from collections.abc import Iterable, Iterator

import mujoco  # type: ignore[import-untyped]
import numpy as np

from .._arguments import Array

WORLD = 0


class Structure:
    def __init__(self, model: mujoco.MjModel) -> None:
        self.model = m = model
        self.body_trees: list[int] = m.body_treeid.tolist()
        self.tendons = [self._tendon(t) for t in range(m.ntendon)]
        self.flexes = [self._flex(f) for f in range(m.nflex)]
        self.actuators = [self._actuator(a) for a in range(m.nactuator)]
        self.equalities = [self._equality(e) for e in range(m.neq)]

    def trees(self, bodies: Iterable[int]) -> list[int]:
        return sorted({self.body_trees[body] for body in bodies} - {-1})

    def subtree(self, body: int) -> list[int]:
        """A body and its descendants, which follow it in the model."""
        later = self.model.body_parentid[body + 1 :] < body
        return list(range(body, body + 1 + int(later.argmax()) if later.any() else self.model.nbody))

    def chain(self, bodies: Iterable[int]) -> Iterator[tuple[int, int]]:
        """Pairs that make one island of these bodies. Only the first of a pair may be in no tree."""
        ordered = sorted(set(map(int, bodies)))
        moving = [body for body in ordered if self.body_trees[body] >= 0]
        yield from ((body, moving[0]) for body in ordered if moving and self.body_trees[body] < 0)
        yield from itertools.pairwise(moving)

    def joints(self) -> Iterator[tuple[int, int]]:
        """The rows that are tied for good."""
        m, rows = self.model, self.model.body_weldid.tolist()
        jointed = sorted(set(m.jnt_bodyid[m.jnt_type != int(mujoco.mjtJoint.mjJNT_FREE)].tolist()))
        yield from zip(m.body_weldid[m.body_parentid[jointed]].tolist(), jointed, strict=True)
        for bodies in itertools.chain(self.actuators, self.tendons, self.flexes):
            # A slack tendon holds nothing up, so the world is left out.
            yield from ((a, b) for a, b in self.chain(rows[body] for body in bodies) if a != WORLD)

    def moved_by(self, mocap_body: int) -> list[int]:
        """The trees that hang from a mocap body, or are tied to it."""
        carried = set(self.subtree(mocap_body))
        ties = itertools.chain(self.actuators, self.tendons, self.flexes, self.equalities)
        return self.trees(carried.union(*(bodies for bodies in ties if not carried.isdisjoint(bodies))))

    def sleepless_trees(self) -> Array:
        """Those that MuJoCo cannot skip, or whose actuators are someone else's code."""
        m = self.model
        is_refused = m.tree_sleep_policy == int(mujoco.mjtSleepPolicy.mjSLEEP_AUTO_NEVER)
        trees = [[tree for tree in self.trees(bodies) if is_refused[tree]] for bodies in self.flexes]
        trees += [self.trees(self.tendons[t]) for t in np.flatnonzero(m.tendon_treenum > 2)]
        is_foreign = (
            (m.actuator_dyntype == int(mujoco.mjtDyn.mjDYN_USER))
            | (m.actuator_gaintype == int(mujoco.mjtGain.mjGAIN_USER))
            | (m.actuator_biastype == int(mujoco.mjtBias.mjBIAS_USER))
            | (m.actuator_plugin >= 0)
        )
        trees += [self.trees(self.actuators[a]) for a in np.flatnonzero(is_foreign)]
        sleepless = np.zeros(m.ntree, bool)
        sleepless[list(itertools.chain(*trees))] = True
        return sleepless

    def _tendon(self, t: int) -> list[int]:
        m, wraps = self.model, mujoco.mjtWrap
        owners = {int(wraps.mjWRAP_JOINT): m.jnt_bodyid, int(wraps.mjWRAP_SITE): m.site_bodyid}
        path = range(m.tendon_adr[t], m.tendon_adr[t] + m.tendon_num[t])
        path_objects = [w for w in path if m.wrap_type[w] != int(wraps.mjWRAP_PULLEY)]
        return [owners.get(m.wrap_type[w], m.geom_bodyid)[m.wrap_objid[w]] for w in path_objects]

    def _flex(self, f: int) -> list[int]:
        m = self.model
        vertices = m.flex_vertbodyid[m.flex_vertadr[f] :][: m.flex_vertnum[f]]
        nodes = m.flex_nodebodyid[m.flex_nodeadr[f] :][: m.flex_nodenum[f]]
        return [body for body in (*vertices, *nodes) if body >= 0]

    def _equality(self, e: int) -> list[int]:
        m, kinds = self.model, mujoco.mjtEq
        ends = [end for end in (m.eq_obj1id[e], m.eq_obj2id[e]) if end >= 0]
        match kinds(m.eq_type[e]):
            case kinds.mjEQ_CONNECT | kinds.mjEQ_WELD:
                return list(m.site_bodyid[ends]) if m.eq_objtype[e] == int(mujoco.mjtObj.mjOBJ_SITE) else ends
            case kinds.mjEQ_JOINT:
                return list(m.jnt_bodyid[ends])
            case kinds.mjEQ_TENDON:
                return [body for t in ends for body in self.tendons[t]]
        # The others keep a flex's shape. One link is enough to wake it when they are switched.
        return [WORLD, max(self.flexes[ends[0]], key=self.body_trees.__getitem__)]

    def _actuator(self, a: int) -> list[int]:
        m, kinds = self.model, mujoco.mjtTrn
        ends = [end for end in m.actuator_trnid[a] if end >= 0]
        match kinds(m.actuator_trntype[a]):
            case kinds.mjTRN_JOINT | kinds.mjTRN_JOINTINPARENT:
                return [m.jnt_bodyid[ends[0]]]
            case kinds.mjTRN_TENDON:
                return self.tendons[ends[0]]
            case kinds.mjTRN_BODY:
                return ends[:1]
            case kinds.mjTRN_SO3 if len(ends) == 1:
                return [m.jnt_bodyid[ends[0]]]
        return list(m.site_bodyid[ends])
