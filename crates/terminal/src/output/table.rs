//! Tables for people. No value is ever cut short: long ones wrap, and rows too wide for that are listed as records.

use std::io::{self, Write};

use arrow::array::RecordBatch;
use arrow::datatypes::Schema;
use comfy_table::{CellAlignment, ContentArrangement, presets};
use unicode_width::UnicodeWidthStr;

use super::text;
use crate::Failure;

/// Rows are laid out a page at a time, so that a result of any length streams.
const PAGE_ROWS: usize = 1000;
/// A column is not wrapped to less than this.
const NARROWEST: usize = 24;
/// A line between two columns, with a space on each side.
const BORDER: usize = 3;

pub struct Table {
    names: Vec<String>,
    numeric: Vec<bool>,
    width: Option<u16>,
    page: Vec<Vec<String>>,
    printed: usize,
}

impl Table {
    pub fn new(schema: &Schema, width: Option<u16>) -> Self {
        let names = schema.fields().iter().map(|field| text::printable(field.name()).into_owned()).collect();
        let numeric = schema.fields().iter().map(|field| field.data_type().is_numeric()).collect();
        Self { names, numeric, width, page: Vec::new(), printed: 0 }
    }

    pub fn write(&mut self, batch: &RecordBatch, out: &mut impl Write) -> Result<(), Failure> {
        let columns = batch.columns().iter().map(|column| text::cells(column).map(Vec::into_iter));
        let mut columns = columns.collect::<Result<Vec<_>, _>>()?;
        for _ in 0..batch.num_rows() {
            self.page.push(columns.iter_mut().filter_map(Iterator::next).collect());
            if self.page.len() == PAGE_ROWS {
                self.print_page(out)?;
            }
        }
        Ok(())
    }

    pub fn finish(mut self, out: &mut impl Write) -> io::Result<()> {
        if self.page.is_empty() && self.printed > 0 { Ok(()) } else { self.print_page(out) }
    }

    fn print_page(&mut self, out: &mut impl Write) -> io::Result<()> {
        let rows = std::mem::take(&mut self.page);
        let count = rows.len();
        match self.width {
            Some(width) if count > 0 && self.least_width(&rows) > width.into() => self.records(&rows, width, out)?,
            _ => writeln!(out, "{}", self.grid(rows))?,
        }
        self.printed += count;
        Ok(())
    }

    fn least_width(&self, rows: &[Vec<String>]) -> usize {
        let mut widths: Vec<_> = self.names.iter().map(|name| name.width()).collect();
        for row in rows {
            widths.iter_mut().zip(row).for_each(|(width, cell)| *width = cell.width().min(NARROWEST).max(*width));
        }
        widths.iter().map(|width| width + BORDER).sum::<usize>() + 1
    }

    fn grid(&self, rows: Vec<Vec<String>>) -> comfy_table::Table {
        let mut grid = comfy_table::Table::new();
        grid.load_preset("││──├─┼┤│    ┬┴┌┐└┘").set_header(&self.names).add_rows(rows);
        if let Some(width) = self.width {
            grid.set_content_arrangement(ContentArrangement::Dynamic).set_width(width);
        }
        for (column, _) in grid.column_iter_mut().zip(&self.numeric).filter(|(_, numeric)| **numeric) {
            column.set_cell_alignment(CellAlignment::Right);
        }
        grid
    }

    fn records(&self, rows: &[Vec<String>], width: u16, out: &mut impl Write) -> io::Result<()> {
        for (number, row) in (self.printed + 1..).zip(rows) {
            writeln!(out, "{:─<1$}", format!("─ row {number} "), usize::from(width))?;
            let mut record = comfy_table::Table::new();
            record.load_preset(presets::NOTHING).set_style(comfy_table::TableComponent::VerticalLines, '│');
            record.set_content_arrangement(ContentArrangement::Dynamic).set_width(width);
            record.add_rows(self.names.iter().zip(row).map(<[&String; 2]>::from));
            writeln!(out, "{}", record.trim_fmt())?;
        }
        Ok(())
    }
}
