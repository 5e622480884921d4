name: pellicle
display_name: Pellicle
categories: [Segmentation, Measurement]
contributions:
  commands:
    - id: pellicle.segment
      title: Segment with Pellicle
      python_name: pellicle.napari._widget:SegmentWidget
    - id: pellicle.read
      title: Read a scan with Pellicle
      python_name: pellicle.napari._sources:reader_of
    - id: pellicle.nuclei
      title: Made-up nuclei
      python_name: pellicle.napari._sources:nuclei
  widgets:
    - command: pellicle.segment
      display_name: Segment
  readers:
    - command: pellicle.read
      filename_patterns: ["*.nii", "*.nii.gz", "*.nrrd", "*.nhdr", "*.mha", "*.mhd", "*.mgz", "*.mgh", "*.mrc", "*.dcm"]
  sample_data:
    - command: pellicle.nuclei
      key: nuclei
      display_name: Made-up nuclei
