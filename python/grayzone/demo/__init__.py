"""The scores behind `grayzone demo`, and the script that makes them. Nothing here is public."""
