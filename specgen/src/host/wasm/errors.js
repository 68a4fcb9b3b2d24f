export class QueryError extends Error {
  #cause;

  constructor(cause, row = null, column = null) {
    super(cause);
    this.name = new.target.name;
    this.#cause = cause;
    this.row = row;
    this.column = column;
    QueryError.locate(this);
  }

  /** Says where an error is, as far as that is known. A column that was named before is a field. */
  static locate(error, row = error.row, column = null) {
    if (column !== null && error.column !== null) error.#cause = `field \`${error.column}\`: ${error.#cause}`;
    error.row = row;
    error.column = column ?? error.column;
    const place = [];
    if (row !== null) place.push(`row ${row}`);
    if (error.column !== null) place.push(`column \`${error.column}\``);
    error.message = place.length > 0 ? `${place.join(", ")}: ${error.#cause}` : error.#cause;
    return error;
  }
}
export class MissingColumn extends QueryError {}
export class WrongType extends QueryError {}
export class BadValue extends QueryError {}
export class Trap extends QueryError {}
export class LateEvent extends Trap {}
export class StateFull extends Trap {}
export class StateError extends QueryError {}
export class PackError extends QueryError {}

function within(error, column) {
  return error instanceof QueryError ? QueryError.locate(error, null, String(column)) : error;
}

function inRow(error, row) {
  return error instanceof QueryError ? QueryError.locate(error, row) : error;
}

function wrongType(value) {
  const type = value === null ? "null" : typeof value === "object" ? value.constructor?.name : typeof value;
  return new WrongType(`cannot take a value of type ${type ?? "object"}`);
}

function outOfRange() {
  return new BadValue("the value is out of range");
}

function needed(value) {
  if (value === undefined) throw new MissingColumn("it is missing");
  if (value === null) throw new BadValue("it is NOT NULL, but has no value");
  return value;
}

function checkObject(value) {
  if (typeof value !== "object" || value === null || Array.isArray(value)) throw wrongType(value);
}

function checkTuple(value, length) {
  if (!Array.isArray(value)) throw wrongType(value);
  if (value.length !== length) throw new BadValue("the array has another length");
}
