package grid

// An Input is the files that make up one table. Package files gives it to package table.
type Input struct {
	Cells    Decoder
	Joins    []Join
	Codebook *Codebook // may be nil
}

// A Decoder reads the cells of a file, once. The Hinter tells it which are needed as text.
type Decoder func(Hinter) (*Grid, error)

// A Join is a table whose columns are added to the rows with the same key.
type Join struct {
	Cells Decoder
	Name  string // for messages
	On    string // the key, as in table.Join
}

// A Codebook has a row for each column of a table. If its cells are not named, the header is among the rows.
type Codebook struct {
	Cells *Grid
	Name  string   // for messages
	Text  []string // the columns that describe; by default the one with most text
}
