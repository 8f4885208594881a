;;;; Lists: building, taking apart and mapping. All of it loops, so length is no obstacle.

;; Written without backquote's help, because backquote is written with LIST.
(defmacro list (&rest objects)
  "Expand into conses."
  (if objects (cons 'cons (cons (car objects) (cons (cons 'list (cdr objects)) nil))) nil))

(defun list* (object &rest more)
  "Return a list of the arguments, whose last one is the tail."
  (%spread (cons object more)))

(defun make-list (size &key initial-element)
  "Return a list of SIZE elements."
  (let ((list nil))
    (dotimes (i (%check-natural size) list)
      (push initial-element list))))

(defun copy-list (list)
  "Return a copy of the conses along LIST."
  (ldiff (%check list listp list) nil))

(defun list-length (list)
  "Return the length of LIST, or NIL if it is circular."
  (let ((count 0) (slow list))
    (%while (and list count)
      (setq list (cdr list) count (+ count 1))
      (when (evenp count)
        (when (eq list (setq slow (cdr slow)))
          (setq count nil))))
    count))

(defun nthcdr (n list)
  "Return LIST without its first N elements."
  (if (and (> (%check-natural n) 0) list) (nthcdr (- n 1) (cdr list)) list))

(defun nth (n list)
  "Return element number N of LIST, counting from zero."
  (car (nthcdr n (if (consp list) list (%check list listp list)))))

(defsetf nth (n list) (new) `(%set-car (nthcdr ,n ,list) ,new))

(defun last (list &optional (n 1))
  "Return the last N conses of LIST."
  (last (%check list listp list) (min (%check-natural n) most-positive-fixnum)))

(defun butlast (list &optional (n 1))
  "Return a copy of LIST without its last N elements."
  (ldiff list (last list n)))

(defun nbutlast (list &optional (n 1))
  "Like BUTLAST, but LIST is cut short."
  (let ((end (last (%check list listp list) (+ (%check-natural n) 1))))
    (unless (eq (last list n) list)
      (when (> n 0)
        (%set-cdr end nil))
      list)))

(defun ldiff (list tail)
  "Return a copy of the part of LIST before TAIL."
  (ldiff (%check list listp list) tail))

(defun tailp (tail list)
  "Is TAIL one of the tails of LIST?"
  (%check list listp list)
  (%while (and (consp list) (not (eq list tail))) (pop list))
  (eql list tail))

(defun append (&rest lists)
  "Return the LISTS joined. All but the last are copied."
  (and lists (%fold (lambda (list tail) (append (%check list listp list) tail))
                    nil (%missing) lists 0 nil t)))

(defun nconc (&rest lists)
  "Return the LISTS joined, by changing their last conses."
  (%join-lists lists))

(defun %join-lists (lists)
  (%collecting
    (%while lists
      (%set-cdr %tail (car lists))
      (when (and (cdr lists) (car lists))
        (setq %tail (last (car lists))))
      (pop lists))))

(defun revappend (list tail)
  "Return the elements of LIST in reverse, followed by TAIL."
  (%reverse-onto list tail))

(defun nreconc (list tail)
  "Like REVAPPEND, but reusing the conses of LIST."
  (%while list
    (let ((next (cdr list)))
      (%set-cdr list tail)
      (setq tail list)
      (setq list next)))
  tail)

;;; Mapping

(defmacro %check-lists (list more)
  `(progn (when ,more
            (dolist (other ,more) (%check other listp list)))
          (%check ,list listp list)))

(defun mapcar (function list &rest more)
  "Return a list of what FUNCTION returns for the elements of the lists, taken abreast."
  (%map-all nil function (%check-lists list more) more))

(defun mapc (function list &rest more)
  "Like MAPCAR, but for effect. Return LIST."
  (%map-until :never function (%check-lists list more) more)
  list)

(defun mapcan (function list &rest more)
  "Like MAPCAR, but join the results with NCONC."
  (%join-lists (and list (%map-all nil function (%check-lists list more) more))))

(defun %map-tails (function lists)
  (%collecting
    (%while (not (%memq nil lists))
      (%collect (%apply function lists))
      (setq lists (mapcar 'cdr lists)))))

(defun maplist (function list &rest more)
  "Like MAPCAR, but FUNCTION gets the tails."
  (%map-tails function (cons list more)))

(defun mapl (function list &rest more)
  "Like MAPLIST, but for effect. Return LIST."
  (%map-tails function (cons list more))
  list)

(defun mapcon (function list &rest more)
  "Like MAPLIST, but join the results with NCONC."
  (%join-lists (%map-tails function (cons list more))))

;;; Property lists

(defun getf (plist key &optional default)
  "Return the value of KEY in the property list PLIST, or else DEFAULT."
  (let ((found (%find-key plist key)))
    (cond (found (car found))
          ((evenp (length plist)) default)
          (t (%misfit (last plist) 'cons "malformed property list, ending in ~s" (last plist))))))

(defun %put-key (plist key value)
  (let ((place (%find-key plist key)))
    (if place
        (progn (%set-car place value) plist)
        (cons key (cons value plist)))))

(defun %remove-key (plist key)
  (cond ((not plist) nil)
        ((eq (car plist) key) (cddr plist))
        (t (%set-cdr (cdr plist) (%remove-key (cddr plist) key))
           plist)))

(defun get-properties (plist keys)
  "Return the first of KEYS that is in PLIST, its value, and the rest of PLIST from there."
  (%while (and plist (not (%memq (car plist) keys)))
    (setq plist (cdr (%check (cdr plist) consp cons))))
  (values (car plist) (cadr plist) plist))

;;; Trees

(defun copy-tree (tree)
  "Return a copy of all the conses in TREE."
  (%collecting
    (%while (consp tree)
      (%collect (if (consp (car tree)) (copy-tree (car tree)) (car tree)))
      (pop tree))
    (%set-cdr %tail tree)))

(defun tree-equal (a b &key test test-not)
  "Have A and B the same shape, and leaves that pass TEST?"
  (if (and (consp a) (consp b))
      (and (tree-equal (car a) (car b) :test test :test-not test-not)
           (tree-equal (cdr a) (cdr b) :test test :test-not test-not))
      (and (atom a) (atom b) (funcall (or (%test test test-not) 'eql) a b) t)))

(defun %rewrite (tree finder key)
  "Copy TREE. Where FINDER returns a cons for a subtree, its cdr takes that subtree's place."
  (let ((found nil))
    (%collecting
      (%while (and (not (setq found (funcall finder (%keyed tree key)))) (consp tree))
        (%collect (%rewrite (pop tree) finder key)))
      (%set-cdr %tail (if found (cdr found) tree)))))

(defun %overwrite (old new)
  "Return NEW, in the first cons of OLD if both are conses: so destructive functions seem to be."
  (if (and (consp old) (consp new)) (rplacd (rplaca old (car new)) (cdr new)) new))

(defun subst-if (new predicate tree &key key)
  "Return TREE with NEW in place of each subtree that satisfies PREDICATE."
  (%rewrite tree (lambda (subtree) (and (funcall predicate subtree) (cons nil new))) key))

(defun subst-if-not (new predicate tree &key key)
  "Return TREE with NEW in place of each subtree that does not satisfy PREDICATE."
  (subst-if new (complement predicate) tree :key key))

(defun subst (new old tree &key key test test-not)
  "Return TREE with NEW in place of each subtree that is OLD."
  (let ((test (or (%test test test-not) 'eql)))
    (subst-if new (lambda (subtree) (funcall test old subtree)) tree :key key)))

(defun sublis (alist tree &key key test test-not)
  "Return TREE with each subtree that is a key of ALIST replaced by its value."
  (%rewrite tree (lambda (subtree) (assoc subtree alist :test test :test-not test-not)) key))

(%deffamily ({plain} {parameters})
    ((subst "new old") (subst-if "new predicate") (subst-if-not "new predicate") (sublis alist))
  (defun n{plain} ({parameters} tree &rest options)
    "Like {PLAIN}, but TREE is changed."
    (%overwrite tree (apply #'{plain} {parameters} tree options))))
