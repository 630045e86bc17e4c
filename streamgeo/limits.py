"""The stated limits on one document."""

MAX_DOCUMENT_BYTES = 2 * 1024 * 1024  # the input record, as UTF-8 JSON
MAX_NESTING = 32
MAX_ID_LENGTH = 2048
MAX_MENTIONS = 20_000  # a megabyte of world news briefs has about 9,000
