;;;; SUBTYPEP, by looking for a counter-example. Two types cut the world into a few regions, so a
;;;; witness from each region is enough: the numbers around each bound, each member, an instance of
;;;; each class, and so on. A is a subtype of B if no witness is of type (and A (not B)).

;; A sample stands for an instance or an array, which need then not be made.
(%defrecord %sample
  %sample-classes
  %sample-shape)                        ; see %ARRAY-SHAPE; here * is a size that no type mentions

(defun subtypep (a b &optional scope)
  "Is every object of type A also of type B? The second value says whether the answer is sure."
  (let* ((a (%plain-type a))
         (b (%plain-type b))
         (verdict (if (and (symbolp a) (symbolp b) (find-class a nil) (find-class b nil)
                           (not (%memq 'float (%ancestors a))))
                      (if (%memq b (%ancestors a)) -1 1)
                      (loop for witness in (%witnesses (list a b))
                            maximize (%verdict witness `(and ,a (not ,b)))))))
    (if (or (< verdict 0) (tree-equal a b)) (values t t) (values nil (> verdict 0)))))

(defun %plain-type (type)
  "Return TYPE with its DEFTYPEs expanded, and with one spelling for each thing."
  (cond ((%class-p type) (class-name type))
        ((%type-expander type) (%plain-type (%expand-type type)))
        ((eq type '*) t)
        ((eq type 'atom) '(not cons))
        ((atom type) (if (find-class type nil) (class-name (find-class type)) type))
        (t (case (car type)
             ((and or not) (cons (car type) (mapcar #'%plain-type (cdr type))))
             (cons (destructuring-bind (&optional (car t) (cdr t)) (cdr type)
                     `(cons ,(%plain-type car) ,(%plain-type cdr))))
             ((complex function) (if (remove '* (cdr type)) type (car type)))
             (eql `(member ,@(cdr type)))
             (t type)))))

(defun %verdict (witness type)
  "Return 1 if WITNESS is of TYPE, -1 if it is not, and 0 if that cannot be known."
  (flet ((sure (true) (if true 1 -1))
         (each () (mapcar (lambda (part) (%verdict witness part)) (cdr type))))
    (let ((sample-p (eq (%kind witness) '%sample)) (name (%first-atom type)))
      (case (and (consp type) name)
        (and (apply #'min 1 (each)))
        (or (apply #'max -1 (each)))
        (not (- (car (each))))
        (member (sure (member witness (cdr type))))
        (cons (if (consp witness)
                  (min (%verdict (car witness) (second type)) (%verdict (cdr witness) (third type)))
                  -1))
        ((complex function) (min 0 (%verdict witness name)))
        (satisfies (if (%memq (second type) '(%ascii-p standard-char-p))
                       (sure (and (characterp witness) (typep witness type)))
                       0))
        (t (cond ((not (or (%memq name '(nil keyword)) (find-class name nil) (%array-shape type)))
                  0)
                 ((not sample-p) (sure (typep witness type)))
                 ((and (%sample-shape witness) (%array-shape type))
                  (sure (%shape-fits-p (%sample-shape witness) (%array-shape type))))
                 (t (sure (%memq name (%sample-classes witness))))))))))

(defun %type-leaves (type)
  (if (and (consp type) (%memq (car type) '(and or not)))
      (mapcan #'%type-leaves (cdr type))
      (list type)))

(defun %witnesses (types)
  "Return an object or a sample from each region that TYPES can tell apart."
  (let ((leaves (mapcan #'%type-leaves types)))
    (flet ((arguments (&rest names)
             (loop for leaf in leaves
                   when (and (consp leaf) (%memq (car leaf) names)) collect (cdr leaf))))
      (let ((members (apply #'append (arguments 'member)))
            (bounds (apply #'append (arguments 'integer 'rational 'real 'float 'single-float
                                               'double-float))))
        (when (intersection leaves '(fixnum bignum))
          (setq bounds (list* most-negative-fixnum most-positive-fixnum bounds)))
        (append '(nil) members
                (%numbers-around (remove-if-not #'realp `(0 ,@(mapcar #'%first-atom bounds)
                                                            ,@members)))
                (%characters-around (remove-if-not #'characterp members))
                (%cons-witnesses (arguments 'cons))
                (%array-samples (remove nil (mapcar #'%array-shape leaves)))
                (%instance-samples (mapcar #'%first-atom leaves)))))))

(defun %numbers-around (points)
  "Return POINTS, and the nearest integers, ratios and floats on both sides of each."
  (loop with exact = (mapcar #'rational points)
        with step = (/ 1 2 (apply #'lcm (mapcar #'denominator exact)))
        for point in exact
        append (list point (- point step) (+ point step) (- (ceiling point) 1) (+ (floor point) 1))
        append (%floats-around (float (max most-negative-double-float
                                           (min point most-positive-double-float))))))

(defun %floats-around (float)
  (let ((almost-one 0.9999999999999999) (tiny least-positive-double-float))
    (list float (* -1 float) (- float tiny) (+ float tiny) (* float almost-one)
          (if (< (abs float) most-positive-double-float) (/ float almost-one) float))))

(defun %characters-around (characters)
  "Return the neighbours of CHARACTERS, and of the edges of the standard and the base ones."
  (loop for code in (list* 10 32 127 (mapcar #'char-code characters))
        append (mapcar #'code-char (list (max (- code 1) 0) code (min (+ code 1) 1114111)))))

(defun %cons-witnesses (parts)
  "PARTS has a list (car-type cdr-type) for each type of cons."
  (flet ((distinct (types)
           (remove-duplicates (if types (%witnesses types) '(nil))
                              :test #'equal
                              :key (lambda (witness)
                                     (mapcar (lambda (type) (%verdict witness type)) types)))))
    (loop with cdrs = (distinct (mapcar #'second parts))
          for car in (distinct (mapcar #'first parts))
          append (mapcar (lambda (cdr) (cons car cdr)) cdrs))))

(defun %array-samples (shapes)
  "Return a sample of each sort of array, for each way of overlaying the dimensions in SHAPES."
  (let ((overlays (list '(*))) (samples nil))
    (dolist (new (remove '* (mapcar #'third shapes)))
      (dolist (old (cons new overlays))
        (when (= (length old) (length new))
          (pushnew (mapcar (lambda (a b) (if (eq a '*) b a)) old new) overlays :test #'equal))))
    (dolist (dimensions (cons '* overlays) samples)
      (dolist (sort '((t t) (t character) (t bit) (nil t) (nil character) (nil bit)))
        (push (%make '%sample (%ancestors (if (typep dimensions '(cons t null)) 'vector 'array))
                     `(,@sort ,dimensions))
              samples)))))

(defun %instance-samples (names)
  "Return a sample of each class among NAMES, and of each class that joins others."
  (mapcar (lambda (precedence) (%make '%sample precedence nil))
          (list* '(t) '(symbol t) '(keyword symbol t) '(complex number t)
                 (loop for name in (append names %*classes* %*mixed-conditions*)
                       for class = (find-class name nil)
                       when (and class
                                 (or (%memq name names) (cdr (%class-supers class)))
                                 (notany (lambda (root) (%memq root (%class-precedence class)))
                                         '(number character sequence array)))
                         collect (%class-precedence class)))))
