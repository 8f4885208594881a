;; The edit distance between two strings, by a table.
(defun distance (a b)
  (let* ((n (length a)) (m (length b))
         (table (make-array (list (1+ n) (1+ m)) :element-type 'fixnum :initial-element 0)))
    (loop for i to n do (setf (aref table i 0) i))
    (loop for j to m do (setf (aref table 0 j) j))
    (loop for i from 1 to n
          do (loop for j from 1 to m
                   do (setf (aref table i j)
                            (min (1+ (aref table (1- i) j))
                                 (1+ (aref table i (1- j)))
                                 (+ (aref table (1- i) (1- j))
                                    (if (char= (char a (1- i)) (char b (1- j))) 0 1))))))
    (aref table n m)))
(defun strand (n step)
  (coerce (loop for i below n collect (char "ACGT" (mod (floor (* i i step) 7) 4))) 'string))
(format t "~d~%" (distance (strand 900 3) (strand 900 5)))
