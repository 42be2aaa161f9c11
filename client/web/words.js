// English. For a browser that asks for another language, the daemon sends its catalogue instead:
// a row of `texts` is English and its translation or, for a plural, that for each count below 200.
export default { language: "en", texts: [] };
