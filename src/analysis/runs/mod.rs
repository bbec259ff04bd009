//! How often each part of a kernel runs: which loops do its work, how many turns they take, and which paths are rare.

mod branches;
#[cfg(test)]
mod tests;
mod trips;
mod turns;
mod waits;

pub use trips::Trips;

use super::graph::Graph;
use super::threads::{Ground, Threads};
use super::values::Body;
use super::{Analysis, BlockId, FunctionId, Functions, LoopId};
use branches::Edge;
use index_vec::{IndexVec, index_vec};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum LoopKind {
    Work,
    /// It polls a barrier or a flag, or retries an atomic.
    Wait,
    /// The compiler's own, such as that of a sine's slow path.
    Helper,
}

#[derive(Clone, Copy, Debug)]
pub struct LoopRun {
    pub kind: LoopKind,
    pub trips: Trips,
    /// `trips`, or a guess where those are unknown.
    pub turns: f64,
    /// How often it is entered in one call of its function.
    pub entries: f64,
    /// One turn would run far out of shared memory: the compiler unrolled it for counts that cannot come.
    pub is_too_long: bool,
}

pub struct Runs {
    pub loops: IndexVec<LoopId, LoopRun>,
    /// In one call of its function, by the code alone.
    pub per_call: IndexVec<BlockId, f64>,
    /// For one warp, by a profile if there is one.
    pub per_warp: IndexVec<BlockId, f64>,
    /// Only a slow path, a divergence or an error leads to it.
    pub is_rare: IndexVec<BlockId, bool>,
    pub threads: Threads,
}

impl Runs {
    pub fn of(analysis: &Analysis) -> Self {
        let Analysis { graph, functions, calls, kernel, .. } = analysis;
        let body = &analysis.body();
        let mut edges = graph.blocks.indices().map(|id| branches::edges(body, graph, functions, id)).collect();
        let is_rare = rare_blocks(body, graph, functions, &edges);
        let threads = Threads::of(Ground { body, graph, calls, is_rare: &is_rare }, &kernel.info);
        edges.iter_mut().zip(&threads.blocks).for_each(|(edges, attendance)| branches::weigh(edges, attendance));
        let mut members: IndexVec<LoopId, Vec<BlockId>> = index_vec![Vec::new(); body.loops.len()];
        for (id, block) in graph.blocks.iter_enumerated() {
            body.rows[block.rows.start].innermost_loop.into_iter().for_each(|inner| members[inner].push(id));
        }
        let describe = |(id, blocks): (LoopId, &Vec<BlockId>)| {
            let shape = &body.loops[id];
            let rows = Vec::from_iter(blocks.iter().flat_map(|&block| graph.blocks[block].rows.clone()));
            let is_helper = is_rare[graph.block_of(shape.header)]
                || functions[body.rows[shape.header].function].is_helper()
                || body.syntax(shape.latch).has("ANY");
            let trips = trips::count(body, graph, id, blocks);
            let kind = match () {
                () if waits::is_wait(body, id, &rows, trips) => LoopKind::Wait,
                () if is_helper => LoopKind::Helper,
                () => LoopKind::Work,
            };
            LoopRun { kind, trips, turns: 1.0, entries: 0.0, is_too_long: false }
        };
        let loops = members.iter_enumerated().map(describe).collect();
        let mut runs = Self { loops, per_call: graph.per_block(0.0), per_warp: graph.per_block(0.0), is_rare, threads };
        turns::assume(body, &mut runs.loops);
        turns::keep_within_shared(body, &kernel.info, &mut runs.loops);
        runs.spread(body, graph, functions, &edges);
        runs.count_per_warp(body, graph, functions);
        runs
    }

    /// What enters a loop is multiplied by its turns, and leaves again by its exits.
    fn spread(&mut self, body: &Body, graph: &Graph, functions: &Functions, edges: &IndexVec<BlockId, Vec<Edge>>) {
        let mut exits: IndexVec<LoopId, f64> = index_vec![0.0; body.loops.len()];
        for edge in edges.iter().flatten() {
            edge.leaves.into_iter().for_each(|left| exits[left] += edge.weight);
        }
        functions.iter().filter(|_| !body.rows.is_empty()).for_each(|it| self.per_call[graph.block_of(it.entry)] = 1.0);
        for &id in graph.postorder.iter().rev() {
            let first = graph.blocks[id].rows.start;
            if let Some(inner) = body.rows[first].innermost_loop.filter(|&inner| body.loops[inner].header == first) {
                let run = &mut self.loops[inner];
                run.entries = self.per_call[id];
                self.per_call[id] *= run.turns;
            }
            let staying: f64 = edges[id].iter().filter(|edge| edge.leaves.is_none()).map(|edge| edge.weight).sum();
            for edge in edges[id].iter().filter(|edge| !edge.goes_round) {
                self.per_call[edge.to] += match edge.leaves {
                    Some(left) => self.loops[left].entries * edge.weight / exits[left],
                    None => self.per_call[id] * edge.survivors * edge.weight / staying,
                };
            }
        }
    }

    fn count_per_warp(&mut self, body: &Body, graph: &Graph, functions: &Functions) {
        let executed = |row: usize| Some(body.code.profile.as_ref()?.at(row)?.executed? as f64);
        if let Some(warps) = executed(0).filter(|&warps| warps > 0.0) {
            self.per_warp =
                graph.blocks.iter().map(|block| executed(block.rows.start).unwrap_or(0.0) / warps).collect();
            return;
        }
        let mut calls: IndexVec<FunctionId, f64> = index_vec![0.0; functions.len()];
        calls.iter_mut().take(1).for_each(|kernel| *kernel = 1.0);
        let function = |id: BlockId| body.rows[graph.blocks[id].rows.start].function;
        for &id in graph.postorder.iter().rev() {
            self.per_warp[id] = self.per_call[id] * calls[function(id)];
            if let Some(callee) = graph.blocks[id].callee.map(function).filter(|&callee| callee != function(id)) {
                calls[callee] += self.per_warp[id];
            }
        }
    }
}

fn rare_blocks(
    body: &Body,
    graph: &Graph,
    functions: &Functions,
    edges: &IndexVec<BlockId, Vec<Edge>>,
) -> IndexVec<BlockId, bool> {
    let mut is_rare = graph.per_block(true);
    let uncalled = functions.iter().filter(|function| function.call_sites.is_empty() || function.entry == 0);
    let mut pending = Vec::from_iter(uncalled.filter(|_| !body.rows.is_empty()).map(|it| graph.block_of(it.entry)));
    while let Some(id) = pending.pop() {
        if std::mem::replace(&mut is_rare[id], false) {
            pending.extend(edges[id].iter().filter(|edge| !edge.is_rare).map(|edge| edge.to));
            pending.extend(graph.blocks[id].callee);
        }
    }
    is_rare
}
