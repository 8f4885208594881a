(let* ((x 1)
       (words (loop repeat 30000 collect (write-to-string (setf x (mod (* x 48271) 2147483647))))))
  (parse-integer (first (sort words #'string<))))
