// The translations, of which English needs none. For another language the daemon makes this file
// from its catalogue. A row of `texts` is then the English text followed by its translation, or for
// a plural by the translation for each count from 0 to 199.
/** @type {{ language: string, texts: string[][] }} */
const words = { language: "en", texts: [] };
export default words;
