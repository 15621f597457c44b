export interface GraphNode {
  successors: number[];
  predecessors: number[];
}

/** Nodes are known by their index. */
export type Graph = readonly GraphNode[];

export function addEdge(graph: Graph, from: number, to: number): void {
  if (graph[from]!.successors.at(-1) === to) return;
  graph[from]!.successors.push(to);
  graph[to]!.predecessors.push(from);
}

export const reversed = (graph: Graph): Graph =>
  graph.map(({ successors, predecessors }) => ({ successors: predecessors, predecessors: successors }));

/**
 * Walks depth first from `root` over the nodes not yet `seen`, marks them, and returns them in postorder.
 * It keeps its own stack, since a long function would overflow the engine's.
 */
export function depthFirst(
  graph: readonly Pick<GraphNode, "successors">[],
  root: number,
  seen: Uint8Array,
  enter?: (node: number, parent: number) => void,
): number[] {
  const postorder: number[] = [];
  if (seen[root]) return postorder;
  seen[root] = 1;
  const path = [root];
  const nextEdge = [0];
  while (path.length > 0) {
    const node = path[path.length - 1]!;
    const successor = graph[node]!.successors[nextEdge[path.length - 1]!++];
    if (successor === undefined) {
      postorder.push(node);
      path.pop();
      nextEdge.pop();
    } else if (!seen[successor]) {
      seen[successor] = 1;
      enter?.(successor, node);
      path.push(successor);
      nextEdge.push(0);
    }
  }
  return postorder;
}

/** For each node, those that have it among their `inputs`, in ascending order. */
export function usersOf(inputs: readonly number[][]): number[][] {
  // Lists of their exact length: pushing would leave room for 16 more in each, where most have one.
  const left = new Int32Array(inputs.length);
  inputs.forEach((own) => {
    for (let at = 0; at < own.length; at++) left[own[at]!]!++;
  });
  const users = inputs.map((_, node) => new Array<number>(left[node]!));
  inputs.forEach((own, node) => {
    for (let at = 0; at < own.length; at++) {
      const list = users[own[at]!]!;
      list[list.length - left[own[at]!]!--] = node;
    }
  });
  return users;
}
