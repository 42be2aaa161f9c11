// The globals that the scripts in client/web/vendor define.
declare const preact: typeof import("preact");
declare const preactHooks: typeof import("preact/hooks");
declare const uPlot: typeof import("uplot");
declare const htm: {
  bind(h: typeof preact.h): (strings: TemplateStringsArray, ...values: unknown[]) => Markup;
};

// What a component returns, or is given as children.
type Markup = import("preact").ComponentChildren;
type Plot = import("uplot");
type PlotOptions = import("uplot").Options;

// An event of a form's control.
type ControlEvent = Event & { currentTarget: HTMLInputElement };
