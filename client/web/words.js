// English. For a browser that asks for another language, the daemon sends its catalogue instead:
// `forms` has the plural form of each count below 200, and a row of `texts` is English, then the forms.
export default { language: "en", forms: [], texts: [] };
