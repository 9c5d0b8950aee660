"""The market folder: schemas, reader, calendar and simulator."""
