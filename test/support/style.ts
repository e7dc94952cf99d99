export const PLAIN = {
  width: 100,
  colors: { bold: String, dim: String, red: String, green: String, yellow: String },
};
