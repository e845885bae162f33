package prepare

var Store store
