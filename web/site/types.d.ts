// What crosses between the page and its worker. The Rust side is in web/src and crates/viewer/src/event.rs.

type View = "axial" | "coronal" | "sagittal" | "solid";
type Tool = "click" | "box" | "diameter" | "include" | "exclude" | "erase" | "look";
type Pair = [number, number];

type ViewerEvent =
  | "release" | "mark" | "cancel" | "overview" | "undo" | "redo"
  | { press: [Pair, "primary" | "middle" | "secondary"] }
  | { move: Pair }
  | { wheel: [Pair, number] }
  | { pinch: [Pair, number] }
  | { nudge: [View, number[]] }
  | { slice: [View, number] }
  | { zoom: [View, number] }
  | { enlarge: View }
  | { tool: string }
  | { greys: Pair | null }
  | { select: number }
  | { remove: number | null }
  | { find: [preset: string | null, polarity: string | null] };

interface Reading {
  channel: number | null;
  frame: number | null;
  spacing: number[] | null;
}

interface NamedFile {
  path: string;
  file: File;
}

type Output = "table" | { labels: string | null } | { surfaces: string };

/** From the page to the worker. */
type Command =
  | { start: OffscreenCanvas }
  | { resize: [width: number, height: number, ratio: number] }
  | { open: NamedFile[] | "phantom" }
  | { readAgain: Reading }
  | { event: ViewerEvent }
  | { download: Output };

interface Pane {
  view: View;
  corner: Pair;
  size: Pair;
  axis: number | null;
  sides: [string, Pair][];
}

interface Status {
  panes: Pane[];
  focus: number[];
  value: number | null;
  tool: Tool;
  isDrafting: boolean;
  greys: Pair;
  isBusy: boolean;
  canUndo: boolean;
  canRedo: boolean;
  selected: number | null;
  revision: number;
}

interface ImageFacts {
  name: string;
  size: number[];
  spacing: number[];
  unit: string | null;
  isOriented: boolean;
  channels: string[];
  isColour: boolean;
  frames: number;
  reading: Reading;
}

interface Found {
  label: number;
  colour: number[];
  status: string;
  isFitted: boolean;
  isDoubtful: boolean;
  content: number;
  confidence: number;
}

/** From the worker to the page. */
interface News {
  ready?: { isSoftware: boolean };
  noGpu?: string;
  image?: ImageFacts;
  objects?: Found[];
  status?: Status;
  /** How many commands have been carried out. */
  done?: number;
  download?: File;
  warning?: string;
  error?: string;
  failure?: string;
}
